"""Jittor's cache folder: rights, room, damage, and the characters in the paths that a build uses."""

import errno
import json
import os
import shutil
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jtriage.live.doctor.machine import Machine, text_of
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement

CACHE = Text("Cache folder", "缓存目录")
ROOM = Text("Disk space", "磁盘空间")
BUILD = Text("Earlier build", "已有的编译结果")
PATHS = Text("Paths", "路径")

_NOT_WRITABLE = Text("{folder} cannot be written to", "{folder} 没有写权限")
_PARTLY_WRITABLE = Text("only some builds in {folder} can be written to", "{folder} 里只有一部分目录可写")
_FREE = Text("{size} free", "剩余 {size}")
_NO_BUILD = Text("none; the first import compiles for some minutes", "没有，第一次 import 要编译几分钟")
_BUILT = Text("found for these versions of Jittor and Python", "有，对应当前的 Jittor 和 Python 版本")
_DAMAGED = Text("{file} is damaged", "{file} 已损坏")
_PLAIN = Text("no spaces or unusual characters", "没有空格和特殊字符")
_ODD = Text("a space or a non-ASCII character in {path}", "{path} 里有空格或非 ASCII 字符")
_SPLIT = Text("a shell would split Python's path, {path}", "Python 的路径会被 shell 拆开：{path}")
_UNENCODABLE = Text(
    "the locale ({encoding}) cannot encode {path}", "当前 locale（{encoding}）无法表示 {path}"
)

MB = 1024**2
#: The core of 1.3.11.0 takes 20 MB on Linux, before any kernel or download.
_ROOM_TO_BUILD, _ROOM_TO_RUN = 25 * MB, 2 * MB
_SHELL_CHARACTERS = frozenset(" ()&';")


def cache_folder(machine: Machine) -> Path:
    remembered = (_settings(machine) or {}).get("JITTOR_HOME")
    return Path(machine.variable("JITTOR_HOME") or remembered or machine.interpreter.home) / ".cache/jittor"


def _settings_file(machine: Machine) -> Path:
    return Path(machine.interpreter.home) / ".cache/jittor/config.json"


def _settings(machine: Machine) -> dict[str, str] | None:
    """None if Jittor would fail to read them."""
    file = _settings_file(machine)
    if not os.access(file, os.R_OK):
        return {}
    with suppress(ValueError):
        settings = json.loads(text_of(file))
        if isinstance(settings, dict) and isinstance(settings.get("JITTOR_HOME", ""), str):
            return settings
    return None


def check_cache(machine: Machine) -> Iterator[Measurement]:
    python, folder = machine.interpreter, cache_folder(machine)
    release = folder / f"jt{(python.jittor or '').rpartition('.')[0]}"
    # Below the Python version come the system, the processor and, from 1.3.9, the place of installation.
    patterns = [f"*/py{python.version}/{levels}/jittor.lock" for levels in ("*/*", "*/*/*")]
    builds = []
    with suppress(PermissionError):
        builds = [lock.parent for pattern in patterns for lock in release.glob(pattern)]
    yield _rights(machine, release, builds)
    cores = [core for build in builds for core in _cores(build)]
    free = shutil.disk_usage(_nearest(release)).free
    enough = free >= (_ROOM_TO_RUN if cores else _ROOM_TO_BUILD)
    yield Measurement(ROOM, _FREE.filled(size=size_text(free)), {"cache_has_room": enough})
    yield _damage(machine, cores)


def size_text(size: int) -> str:
    return f"{size / MB:.0f} MiB" if size < 1024 * MB else f"{size / MB / 1024:.1f} GiB"


def _rights(machine: Machine, release: Path, builds: list[Path]) -> Measurement:
    settings = _settings_file(machine)
    # Jittor makes this folder in any case, and writes to it when JITTOR_HOME has changed.
    home = machine.interpreter.home
    remembered = (_settings(machine) or {}).get("JITTOR_HOME", home)
    moved = Path(machine.variable("JITTOR_HOME") or remembered).absolute() != Path(remembered)
    needed = [settings] if moved or not os.path.isdir(settings.parent) else []  # noqa: PTH112
    refusing = [place for place in map(_nearest, needed) if not _is_writable(place)]
    places = builds or [_nearest(release)]
    closed = [place for place in places if not _is_writable(place)]
    if refusing or closed == places:
        why = _NOT_WRITABLE.filled(folder=(refusing or closed)[0])
        return Measurement(CACHE, why, {"cache_writable": False})
    if closed:
        return Measurement(CACHE, _PARTLY_WRITABLE.filled(folder=release), unsure=True)
    return Measurement(CACHE, verbatim(str(release.parent)), {"cache_writable": True})


def _nearest(path: Path) -> Path:
    """The path, or its closest ancestor that we can see."""
    return next(each for each in (path.absolute(), *path.absolute().parents) if os.access(each, os.F_OK))


def _is_writable(place: Path) -> bool:
    """Permission bits do not show Windows's access lists, or what root may not do, so a file is tried."""
    if not os.access(place, os.W_OK):
        return False
    if not place.is_dir():
        return place.name == "config.json"
    if nameless := getattr(os, "O_TMPFILE", 0):
        with suppress(OSError):
            os.close(os.open(place, nameless | os.O_WRONLY, 0o600))
            return True
    trial = place / f".jtriage-{os.getpid()}"
    try:
        trial.touch(exist_ok=False)
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    trial.unlink()
    return True


def _cores(build: Path) -> Iterator[list[Path]]:
    """The core libraries of each cache name. A CUDA build has a folder of its own inside."""
    with suppress(PermissionError):
        for named in filter(Path.is_dir, build.iterdir()):
            files = [*named.glob("jit*_core.*"), *named.glob("cu*/jittor_core.*")]
            if libraries := [file for file in files if file.suffix in (".so", ".pyd")]:
                yield libraries


def _damage(machine: Machine, cores: list[list[Path]]) -> Measurement:
    if _settings(machine) is None:
        return Measurement(BUILD, _DAMAGED.filled(file=_settings_file(machine)), {"cache_intact": False})
    damaged = [file for core in cores if (file := next(filter(_is_cut_short, core), None))]
    if not damaged:
        # A build that failed halfway leaves only the smaller library.
        finished = any(file.name.startswith("jittor_core") for core in cores for file in core)
        return (
            Measurement(BUILD, _BUILT, {"cache_intact": True}) if finished else Measurement(BUILD, _NO_BUILD)
        )
    # With a sound build beside it, the damaged one may be another machine's, or no longer in use.
    spared = len(damaged) < len(cores)
    facts = {"cache_intact": None if spared else False}
    return Measurement(BUILD, _DAMAGED.filled(file=damaged[0]), facts, unsure=spared)


def _is_cut_short(library: Path) -> bool:
    with library.open("rb") as file:
        header = file.read(64)
    if len(header) < 64 or not any(header):
        return True
    if not header.startswith(b"\x7fELF\x02\x01"):
        return False
    # The table of sections comes last.
    start, entry_size, entries = struct.unpack_from("<Q10xHH", header, 40)
    return bool(library.stat().st_size < start + entry_size * entries)


def check_paths(machine: Machine) -> Iterator[Measurement]:
    python = machine.interpreter
    paths = [python.executable, str(cache_folder(machine)), python.packages.get("jittor", "")]
    odd = [path for path in paths if " " in path or not path.isascii()]
    foreign = [path for path in odd if not path.isascii()]
    broken = {"paths_usable": False}
    if not machine.is_windows and _SHELL_CHARACTERS.intersection(python.executable):
        yield Measurement(PATHS, _SPLIT.filled(path=python.executable), broken)
    elif foreign and python.encoding == "ascii":
        yield Measurement(PATHS, _UNENCODABLE.filled(encoding=python.encoding, path=foreign[0]), broken)
    else:
        found = _ODD.filled(path=odd[0]) if odd else _PLAIN
        yield Measurement(PATHS, found, {"odd_path": bool(odd), "paths_usable": True})
