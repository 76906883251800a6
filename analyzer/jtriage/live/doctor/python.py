"""The interpreter, its packages and its development files."""

import re
from collections.abc import Iterator
from pathlib import Path

from jtriage.live.doctor.machine import CannotTellError, Machine, complaint, text_of
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import SYSTEMS, Measurement

SYSTEM = Text("System", "系统")
PYTHON, JITTOR, NUMPY = verbatim("Python"), verbatim("Jittor"), verbatim("NumPy")
HEADERS = Text("Python headers", "Python 头文件")

_NOT_INSTALLED = Text("not installed for this Python", "这个 Python 里没有安装")
_INCOMPLETE = Text("{found}, without {missing}", "{found}，缺少 {missing}")
_NO_VERSION = Text("{folder} does not state its version", "{folder} 里读不到版本号")
_NO_CONFIG = Text(
    "no `python{series}-config` where Jittor looks for it", "Jittor 查找的位置都没有 `python{series}-config`"
)
_NO_FILE = Text("no {name} in {folder}", "{folder} 里没有 {name}")
_OTHER_PYTHON = Text("{config} belongs to another Python ({sign})", "{config} 属于另一个 Python（{sign}）")

#: What `import jittor` imports, with the name that pip knows it by.
_NEEDED = {"jittor_utils": "jittor_utils", "numpy": "numpy", "tqdm": "tqdm", "PIL": "pillow"}
_OWN_FILES = ("compiler.py", "src/common.h", "src/utils/cache_compile.cc")
_APPLE_PYTHON = "Library/Developer/CommandLineTools/Library/Frameworks/Python3.framework/Versions"


def check_interpreter(machine: Machine) -> Iterator[Measurement]:
    python = machine.interpreter
    processor = {"amd64": "x86_64", "arm64": "aarch64"}.get(python.processor, python.processor)
    if python.bits == 32:
        processor = {"x86_64": "x86", "aarch64": "armv7l"}.get(processor, processor)
    system = f"{SYSTEMS.get(python.system, python.system)}, {processor}"
    yield Measurement(SYSTEM, verbatim(system), {"os": python.system, "machine": processor})
    found = f"{python.version}, {python.executable}"
    yield Measurement(PYTHON, verbatim(found), {"python": python.version, "conda": python.conda})


def check_packages(machine: Machine) -> Iterator[Measurement]:
    python = machine.interpreter
    yield _jittor(machine)
    if python.numpy:
        yield Measurement(NUMPY, verbatim(python.numpy), {"numpy": python.numpy})
    elif folder := python.packages.get("numpy"):
        yield Measurement(NUMPY, _NO_VERSION.filled(folder=folder), unsure=True)
    else:
        yield Measurement(NUMPY, _NOT_INSTALLED)


def _jittor(machine: Machine) -> Measurement:
    python = machine.interpreter
    if not (folder := python.packages.get("jittor")):
        return Measurement(JITTOR, _NOT_INSTALLED, {"jittor_installed": False})
    needed = _NEEDED | ({"win32file": "pywin32"} if machine.is_windows else {})
    missing = [name for name in _OWN_FILES if not Path(folder, name).is_file()]
    missing += [name for module, name in needed.items() if module not in python.packages]
    found = ", ".join(filter(None, [python.jittor, folder]))
    facts = {"jittor": python.jittor, "jittor_installed": not missing}
    if missing:
        return Measurement(JITTOR, _INCOMPLETE.filled(found=found, missing=", ".join(missing)), facts)
    machine.tools.jittor = Path(folder)
    if not python.jittor:
        return Measurement(JITTOR, _NO_VERSION.filled(folder=folder), facts, unsure=True)
    return Measurement(JITTOR, verbatim(found), facts)


def check_headers(machine: Machine) -> Iterator[Measurement]:
    found = _windows_headers(machine) if machine.is_windows else _posix_headers(machine)
    if isinstance(found, Path):
        machine.tools.python_headers = found
        yield Measurement(HEADERS, verbatim(str(found)), {"python_headers": True})
    else:
        yield Measurement(HEADERS, found, {"python_headers": False})


def _windows_headers(machine: Machine) -> Path | Text:
    """The folder, or what is wrong. Jittor takes the first folder of each name, whatever it holds."""
    python = machine.interpreter
    places = [Path(python.executable).parent, *map(Path, python.search_path)]
    include, libs = (
        next((place / name for place in places if (place / name).exists()), places[0] / name)
        for name in ("include", "libs")
    )
    for file in (include / "Python.h", libs / f"python{python.series.replace('.', '')}.lib"):
        if not file.is_file():
            return _NO_FILE.filled(name=file.name, folder=file.parent)
    return include


def _posix_headers(machine: Machine) -> Path | Text:
    """The folder, or what is wrong."""
    python = machine.interpreter
    config = next((path for path in _config_scripts(machine) if path.is_file()), None)
    if config is None:
        return _NO_CONFIG.filled(series=python.series)
    status, output = machine.run([config, "--includes"])
    if re.search("not found|未找到命令", output):
        # The script lacks a tool of its own, such as dirname, which says nothing of the headers.
        raise CannotTellError(verbatim(complaint(output)))
    if status:
        return verbatim(complaint(output) or f"{config} --includes: {status}")
    folders = [Path(word.strip()) for word in re.split(r"(?:^|\s)-I", output)[1:]]
    if python.system == "macos" and not any(folder.exists() for folder in folders):
        folders = [machine.root / _APPLE_PYTHON / python.series / "Headers"]
    include = next((folder for folder in folders if (folder / "Python.h").is_file()), None)
    if include is None:
        return _NO_FILE.filled(name="Python.h", folder=folders[0] if folders else config)
    stated = re.search(r'define\s+PY_VERSION\s+"(\d+\.\d+)', text_of(include / "patchlevel.h"))
    if stated and stated[1] != python.series:
        return _OTHER_PYTHON.filled(config=config, sign=stated[1])
    suffix = machine.run([config, "--extension-suffix"]).output.strip()
    if suffix.startswith(".") and suffix not in python.extension_suffixes:
        return _OTHER_PYTHON.filled(config=config, sign=suffix)
    return include


def _config_scripts(machine: Machine) -> Iterator[Path]:
    """In Jittor's order. It never looks beside the base interpreter of a venv."""
    python = machine.interpreter
    name, beside = f"python{python.series}-config", Path(python.executable).parent
    if chosen := machine.variable("python_config_path"):
        yield Path(chosen)
    yield from (beside / name, Path(f"{python.executable}-config"))
    yield from (machine.root / "usr/bin" / name, machine.root / "usr/local/bin" / name)
    yield beside / "python3-config"
    if python.system == "macos" and "homebrew" in python.executable:
        yield machine.root / "opt/homebrew/bin" / name
    elif python.system == "macos":
        library = machine.root / _APPLE_PYTHON / python.series / f"lib/python{python.series}"
        yield library / f"config-{python.series}-darwin/python-config.py"
