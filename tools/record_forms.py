"""Records how rich and pytest print the failures of tests/logs/runs, for tests/parsing/test_forms.py.

Run it with a Python that has Jittor, rich and pytest. It takes the CPU runs of that Jittor's version, and
imports Jittor once. Lines of Jittor's source that are shown only as context are struck out.
"""

import argparse
import contextlib
import io
import json
import linecache
import logging
import lzma
import os
import random
import re
import signal
import sys
import tempfile
import traceback
from pathlib import Path

RUNS = Path(__file__).resolve().parents[1] / "tests" / "logs" / "runs.jsonl"
SECONDS_PER_SCRIPT = 90
TEST = "import runpy\n\n\ndef test_main():\n    runpy.run_path({script!r}, run_name='__main__')\n"


def by_rich(error, way, chance):
    from rich.console import Console
    from rich.logging import RichHandler
    from rich.traceback import install

    width, show_locals, wrap = chance.randint(60, 200), chance.random() < 0.3, chance.random() < 0.3
    encoding, colour = chance.choice(["utf-8", "utf-8", "cp936"]), chance.random() < 0.2
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, errors="replace")
    console = Console(file=stream, width=width, force_terminal=colour)
    if way == "print_exception":
        try:
            raise error
        except BaseException:
            console.print_exception(width=chance.choice([100, None]), show_locals=show_locals, word_wrap=wrap)
    elif way == "install":
        install(console=console, show_locals=show_locals, word_wrap=wrap)
        sys.excepthook(type(error), error, error.__traceback__)
    else:
        handler = RichHandler(
            console=console, rich_tracebacks=way == "handler", tracebacks_show_locals=show_locals
        )
        raised = (type(error), error, error.__traceback__)
        handler.emit(logging.LogRecord("train", logging.ERROR, "main.py", 19, "failed", (), raised))
    stream.seek(0)
    return f"rich {way} width={width} locals={show_locals} wrap={wrap} {encoding}", stream.read()


class Witness:
    """A pytest plugin that prints the test's exception in the other ways too."""

    def __init__(self, chance):
        self.chance, self.forms, self.context = chance, {}, ""

    def pytest_exception_interact(self, call, report):
        error, printed = call.excinfo.value, report.capstdout + report.capstderr
        frames = error.__traceback__
        while frames and Path(frames.tb_frame.f_code.co_filename).name != "main.py":
            frames = frames.tb_next
        files = {frame.filename for frame in traceback.extract_tb(frames)}
        self.context = "".join(
            line for file in files if "jittor" in file for line in linecache.getlines(file)
        )
        self.forms["plain"] = printed + "".join(traceback.format_exception(type(error), error, frames))
        for way in ("print_exception", "install", "handler", "handler-plain"):
            name, text = by_rich(error.with_traceback(frames), way, self.chance)
            self.forms[name] = printed + text


def record(script, chance):
    import pytest

    Path("main.py").write_text(script)
    Path("test_main.py").write_text(TEST.format(script=str(Path("main.py").resolve())))
    os.environ["COLUMNS"] = str(chance.randint(60, 200))
    options = [f"--tb={chance.choice(['auto', 'auto', 'long', 'short', 'line', 'native'])}"]
    options += [flag for flag in ("--showlocals", "-q", "--color=yes") if chance.random() < 0.3]
    witness = Witness(chance)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        pytest.main([*options, "-p", "no:cacheprovider", "test_main.py"], plugins=[witness])
    return {**witness.forms, f"pytest {' '.join(options)}": output.getvalue()}, witness.context


def struck_out(text, source, plain):
    source, plain = ("".join(each.split()) for each in (source, plain))

    def strike(row):
        bare = re.sub(r"\x1b\[[\d;]*m", "", row)
        code = re.sub(r"^[\s│|]*(?:\d+ )?|[\s│]|\|\s*$", "", bare)
        if len(code) < 12 or code not in source or code in plain:
            return row
        return re.sub(r"[^\W\d]", lambda letter: "x" if letter[0].isascii() else "某", bare)

    return "\n".join(map(strike, text.split("\n")))


def in_a_child(script, chance):
    """None if the script crashes, hangs or raises nothing."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "forms.json")
        if not (child := os.fork()):
            try:
                signal.alarm(SECONDS_PER_SCRIPT)
                os.chdir(folder)
                result.write_text(json.dumps(record(script, chance)))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        forms, source = json.loads(result.read_text()) if result.exists() else ({}, "")
    return (forms, source) if "plain" in forms else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a .jsonl.xz file")
    parser.add_argument("--after", default="", help="the last id of a recording that was stopped")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--whole", type=Path, help="also write a copy with nothing struck out")
    parser.add_argument("--rename", nargs=2, action="append", default=[], help="a path, and one as long")
    arguments = parser.parse_args()

    import jittor
    import pytest  # noqa: F401  the children inherit these
    import rich.traceback  # noqa: F401

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Jittor exits when a child dies
    for run in map(json.loads, RUNS.read_text().splitlines()):
        if run["id"] <= arguments.after:
            continue
        log = (RUNS.with_suffix("") / f"{run['id']}.log").read_text(errors="replace")
        is_wanted = run["jittor"] == jittor.__version__ and not run["gpu"] and "Traceback" in log
        if not (is_wanted and run.get("script") and (run["expect"] or {}).get("causes")):
            continue
        recorded = in_a_child(run["script"], random.Random(f"{arguments.seed} {run['id']}"))
        if not recorded or not _raises_as_logged(recorded[0]["plain"], log):
            print("not reproduced:", run["id"], flush=True)
            continue
        whole, source = recorded
        struck = {name: struck_out(text, source, whole["plain"]) for name, text in whole.items()}
        for path, forms in ((arguments.output, struck), (arguments.whole, whole)):
            row = json.dumps({"id": run["id"], "forms": forms}, ensure_ascii=False)
            for old, new in arguments.rename:
                row = row.replace(old, new)
            if path:
                with lzma.open(path, "at", encoding="utf-8") as file:
                    print(row, file=file)


def _raises_as_logged(plain, log):
    """Some runs were staged by more than their script."""
    raised = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b[: A-Za-z]{0,20}", plain)
    return bool(raised) and raised[-1] in log


if __name__ == "__main__":
    main()
