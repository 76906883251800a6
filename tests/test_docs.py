"""The manual is true: its commands run, its outputs are real, its links lead somewhere."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner
from werkzeug.serving import make_server

from jtriage.authoring.checking import try_rule
from jtriage.cli import main
from tests.fakes.fixtures import discourse, github  # noqa: F401
from tests.web.fixtures import make_app  # noqa: F401
from tools import reference_docs

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted(
    [
        *ROOT.glob("README*.md"),
        *ROOT.glob("docs/*.md"),
        ROOT / "CONTRIBUTING.md",
        *ROOT.glob("corpus/*.md"),
        *ROOT.glob("tests/logs/*.md"),
    ]
)
#: These run until they are stopped, or take minutes. The tests of their own packages run them.
ONLY_PARSED = re.compile(r"jtriage (serve|eval|bot( --post)?$|scan \S+\.png|rules check$)")


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page, program):
    lines = [
        line.removeprefix("$ ")
        for block in blocks(page, "console", "shell", "sh")
        for line in block.split("\n")
    ]
    lines += (
        re.findall(r"^\| `(jtriage [a-z][^`]*)` \|", page.read_text("utf-8"), re.M)
        if page.parent == ROOT
        else []
    )
    return [
        shlex.join(shlex.split(line, comments=True))
        for line in lines
        if line.startswith(f"{program} ") and "[" not in line
    ]


def parse(arguments):
    context = click.Context(main, **main.context_settings)
    while isinstance(context.command, click.Group) and arguments and not arguments[0].startswith("-"):
        _, command, arguments = context.command.resolve_command(context, arguments)
        context = click.Context(command, parent=context)
    context.command.make_parser(context).parse_args(arguments)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder with the files that the manual speaks of."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name in ("train.log", "failing.log"):
        shutil.copy(ROOT / "examples/linear-shape.log", tmp_path / name)
    (tmp_path / "train.py").write_text("print('step 1 loss 0.5')")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("workplace")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page, "jtriage")], ids=lambda page: page.name
)
def test_the_commands_run(page, discourse, github):  # noqa: F811
    """Every forum and repository that a page names is replaced by a fake."""
    for line in commands(page, "jtriage"):
        parse(shlex.split(line)[1:])
        if ONLY_PARSED.match(line):
            continue
        arguments = [
            discourse.url if "://" in word else sys.executable if word.endswith("/python") else word
            for word in shlex.split(line)[1:]
            if not word.startswith("github:")
        ]
        done = subprocess.run([sys.executable, "-m", "jtriage", *arguments], capture_output=True, check=False)
        assert done.returncode in ((0, 1) if arguments[0] in ("scan", "doctor", "check") else (0,)), (
            line,
            done.stderr,
        )
        assert b"Traceback" not in done.stderr


@pytest.mark.usefixtures("workplace")
@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md", "docs/rerun.md"])
def test_the_output_shown_is_real(name):
    command, _, output = blocks(ROOT / name, "console")[0].partition("\n")
    assert CliRunner().invoke(main, shlex.split(command)[2:]).stdout == output


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.usefixtures("workplace")
def test_the_api_examples_run(make_app):  # noqa: F811
    Path("train.log.gz").write_bytes(gzip.compress(Path("train.log").read_bytes()))
    server = make_server("127.0.0.1", 0, make_app())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    answers = [
        subprocess.run(
            [*shlex.split(line.replace(":8000", f":{server.port}")), "-s", "--noproxy", "*"],
            capture_output=True,
            check=True,
        ).stdout
        for line in commands(ROOT / "docs/web.md", "curl")
    ]
    server.shutdown()
    assert [json.loads(answer)["status"] for answer in answers] == ["diagnosed", "diagnosed", "no-log"]


@pytest.mark.usefixtures("workplace")
def test_the_python_example_runs():
    (source,) = blocks(ROOT / "docs/report.md", "python")
    assert subprocess.run([sys.executable, "-c", source], check=False).returncode == 0


def test_the_rule_in_the_guide_passes_its_check():
    (source,) = blocks(ROOT / "docs/rules.md", "toml")
    assert try_rule("half-atomics-below-sm70", source, "").problems == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"(?<!\\)\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_names_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_generated_pages_are_fresh():
    stale = [path.name for path, text in reference_docs.pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python tools/reference_docs.py"


@pytest.mark.parametrize(
    ("typed", "start", "offered"),
    [
        ([], "r", {"run", "rerun", "rules"}),
        (["scan", "--format"], "m", {"markdown"}),
        (["kb"], "la", {"label", "labels"}),
    ],
)
def test_shell_completion(typed, start, offered):
    completions = ShellComplete(main, {}, "jtriage", "_JTRIAGE_COMPLETE").get_completions(typed, start)
    assert {completion.value for completion in completions} == offered
