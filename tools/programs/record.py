"""Runs the programs of tests/programs in real Jittor, under the capture hook, and records what they do."""

import argparse
import json
import lzma
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import msgspec

from jtriage.live.running.mailbox import Mailbox
from jtriage.live.running.snapshots import collect
from tools.programs import Row, cases, digest, is_watched, records, records_file, sets

SECONDS = 300
#: Where things are on the recording machine, and what stands for each place in a record.
_PLACES = (
    (r"""/[^\s"':=,]*/site-packages/""", "/usr/lib/python3/site-packages/"),
    (r"""/[^\s"':=,]*/lib/python3\.\d+/""", "/usr/lib/python3/"),
    (r"""/[^\s"':=,]*/\.cache/jittor/(?:jt[^\s"']*?/default\b)?""", "/home/user/.cache/jittor/default"),
    (r"""/[^\s"':=,]*/(?=bin/python|lib/libpython)""", "/usr/"),
)


def record(case: Row, python: list[str]) -> Row:
    mailbox = Mailbox(is_watched(case))
    mailbox.open()
    assert mailbox.folder
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            for name, text in case["files"].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text, "utf-8")
            done = subprocess.run(
                [*python, "-u", "train.py"],
                cwd=folder,
                env=os.environ | mailbox.variables(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=SECONDS,
            )
        output = done.stdout.decode(errors="replace")
        snapshots = msgspec.to_builtins(collect(mailbox.folder, output, done.returncode))
    finally:
        mailbox.remove()
    found = {"output": output, "status": done.returncode, "snapshots": snapshots}
    text = json.dumps(found).replace(f"{folder}/", "").replace(str(folder), ".")
    for place, stand_in in _PLACES:
        text = re.sub(place, stand_in, text)
    return {"id": case["id"], "digest": digest(case), **json.loads(text)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.programs.record", description=__doc__)
    parser.add_argument("--python", required=True, help="the command of a Python that has Jittor")
    parser.add_argument("ids", nargs="*", help="programs or sets; by default, each new or changed program")
    options = parser.parse_args()
    if unknown := set(options.ids) - {*sets(), *(case["id"] for name in sets() for case in cases(name))}:
        parser.error(f"no such program or set: {', '.join(sorted(unknown))}")
    for name in sets():
        known, rows = records(name), cases(name)
        for case in rows:
            stale = known.get(case["id"], {}).get("digest") != digest(case)
            if {name, case["id"]} & set(options.ids) if options.ids else stale:
                known[case["id"]] = made = record(case, shlex.split(options.python))
                occasions = ", ".join(each["occasion"] for each in made["snapshots"]) or "no snapshot"
                print(f"{case['id']}: status {made['status']}, {occasions}", flush=True)
                lines = [
                    json.dumps(known[row["id"]], separators=(",", ":")) for row in rows if row["id"] in known
                ]
                records_file(name).write_bytes(lzma.compress("\n".join(lines).encode()))


if __name__ == "__main__":
    main()
