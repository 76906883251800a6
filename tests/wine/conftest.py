"""The built wheel in real Windows Python under Wine, as .ci/wine installs it."""

import os
import subprocess
from pathlib import Path

import pytest

LOCALES = {"gbk": "zh_CN.UTF-8", "cp1252": "en_US.UTF-8"}
PYTHON, JTRIAGE = r"C:\Python\python.exe", r"C:\Python\Scripts\jtriage.exe"
INSTALLATION = os.environ.get("WINE_TEST_FOLDER")


class Windows:
    """A user whose working folder and data folder have Chinese names."""

    python = PYTHON

    def __init__(self, code_page, folder):
        self.code_page, self.folder = code_page, folder
        self.variables = {
            "PATH": os.environ["PATH"],
            "WINEPREFIX": f"{INSTALLATION}/prefix",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
            "WINEPATH": r"C:\Python;C:\Python\Scripts;C:\Python\Library\bin",
            "LOCPATH": f"{INSTALLATION}/locales",
            "LC_ALL": LOCALES[code_page],
            "JTRIAGE_HOME": self.path("数据"),
        }

    def path(self, name):
        return "Z:" + str(self.folder / name).replace("/", "\\")

    def write(self, name, text, encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding, newline="\r\n")
        return path

    def start(self, *command, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(["wine", *command], cwd=self.folder, env=self.variables | variables, **pipes)

    def call(self, *command, stdin=b"", **variables):
        """Both streams are redirected, and read strictly in the encoding that the manual promises."""
        with self.start(*command, **variables) as process:
            streams = process.communicate(stdin, timeout=300)
        texts = (each.decode("gbk" if self.code_page == "gbk" else "utf-8") for each in streams)
        return subprocess.CompletedProcess(
            command, process.returncode, *(text.replace("\r\n", "\n") for text in texts)
        )

    def jtriage(self, *arguments, status=0, **options):
        done = self.call(JTRIAGE, *arguments, **options)
        assert done.returncode == status, done
        return done


@pytest.fixture(scope="session")
def wine_server():
    """Wine's own programs would otherwise start with each command, and hold its pipes open for seconds."""
    if not INSTALLATION:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "WINE_TEST_FOLDER is not set: see .ci/wine"
        )
    with Windows("cp1252", Path(INSTALLATION)).start("cmd") as shell:
        shell.stdout.readline()
        yield
        shell.stdin.close()


@pytest.fixture(params=LOCALES)
def windows(request, wine_server, tmp_path):
    folder = tmp_path / "张三 的项目"
    folder.mkdir()
    return Windows(request.param, folder)
