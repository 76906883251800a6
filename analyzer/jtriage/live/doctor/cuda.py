"""The CUDA toolkit and the libraries that Jittor would pick."""

import re
from collections.abc import Iterator
from pathlib import Path

from jtriage.catalogue.releases import Download, download_for
from jtriage.live.doctor import gpu
from jtriage.live.doctor.cache import cache_folder
from jtriage.live.doctor.machine import NOT_FOUND, CannotTellError, Machine, Toolkit, complaint, text_of
from jtriage.live.doctor.variables import is_on
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement
from jtriage.model.versions import satisfies

NVCC, CUDNN = verbatim("nvcc"), verbatim("cuDNN")
LIBRARIES, DOWNLOAD = Text("CUDA libraries", "CUDA 库"), Text("CUDA download", "CUDA 下载")

_CPU_ONLY = Text("none found; Jittor builds for the CPU", "没有找到，Jittor 只编译 CPU 版本")
_TURNED_OFF = Text(
    "`nvcc_path` is empty; Jittor builds for the CPU", "`nvcc_path` 为空，Jittor 只编译 CPU 版本"
)
_TO_DOWNLOAD = Text("{version}, which Jittor downloads at import", "{version}，Jittor 会在 import 时下载")
_NO_TOOLKIT = Text("{found}, with no {missing}", "{found}，但没有 {missing}")
_LACKING = Text("not found: {files}", "找不到 {files}")
_SKIPPED = Text("not needed, because `conv_opt` is set", "设置了 `conv_opt`，不需要")
_DROPPED = Text("Jittor no longer uses {nvcc}, which it downloaded", "Jittor 不会再用它下载过的 {nvcc}")
_NO_DOWNLOAD = Text("Jittor downloads no toolkit with this driver", "在这个驱动下，Jittor 不会下载 CUDA")

_USUAL_PLACES = ("usr/local/cuda/bin/nvcc", "usr/bin/nvcc", "opt/cuda/bin/nvcc")


def check_cuda(machine: Machine) -> Iterator[Measurement]:
    if machine.interpreter.system == "macos":
        yield _no_nvcc(machine, _CPU_ONLY)
        return
    try:
        driver, cards = gpu.driver_and_cards(machine)
    except CannotTellError:
        # The driver decides which toolkit Jittor takes, unless a variable does.
        if machine.variable("nvcc_path") is not None:
            yield from _toolkit(machine, None, None)
        raise
    machine.tools.archs = sorted({card.arch for card in cards})
    yield from (driver, gpu.listed(cards))
    yield from _toolkit(machine, driver.facts.get("driver_cuda"), driver.facts.get("driver_readable"))
    yield from gpu.free_memory(machine, cards)


def _toolkit(machine: Machine, driver: str | None, readable: bool | None) -> Iterator[Measurement]:
    chosen = machine.variable("nvcc_path")
    if chosen == "":
        yield _no_nvcc(machine, _TURNED_OFF)
        return
    places = ["nvcc", *(str(machine.root / place) for place in _USUAL_PLACES)]
    installed = next(filter(None, map(machine.which, places)), None)
    bundle = None if readable is False else _bundle(machine, driver)
    if readable is False and not chosen:
        yield from _lost_download(machine, installed)
    prefers_bundle = machine.is_windows or not installed or (cache_folder(machine) / "jtcuda").is_dir()
    if chosen:
        yield from _examine(machine, machine.which(chosen) or chosen)
    elif bundle and prefers_bundle and _nvcc_of(machine, bundle).is_file():
        yield from _examine(machine, str(_nvcc_of(machine, bundle)))
    elif bundle and prefers_bundle:
        facts = _building(machine, bundle.cuda)
        yield Measurement(NVCC, _TO_DOWNLOAD.filled(version=bundle.cuda), facts)
        yield Measurement(CUDNN, _TO_DOWNLOAD.filled(version=bundle.cudnn), {"cudnn": bundle.cudnn})
    elif installed:
        yield from _examine(machine, installed)
    else:
        yield _no_nvcc(machine, _CPU_ONLY)


def _bundle(machine: Machine, driver: str | None) -> Download | None:
    version = driver and (machine.variable("JTCUDA_VERSION") or driver)
    return download_for(machine.interpreter.system, version, machine.interpreter.jittor, is_read=True)


def _lost_download(machine: Machine, installed: str | None) -> Iterator[Measurement]:
    earlier = max(cache_folder(machine).glob("jtcuda/*/bin/nvcc"), default=None)
    if earlier and not (installed and earlier.samefile(installed)):
        yield Measurement(DOWNLOAD, _DROPPED.filled(nvcc=earlier), {"toolkit_dropped": True})
    elif not installed:
        yield Measurement(DOWNLOAD, _NO_DOWNLOAD, {"toolkit_dropped": False})


def _nvcc_of(machine: Machine, bundle: Download) -> Path:
    suffix, program = ("win", "nvcc.exe") if machine.is_windows else ("linux", "nvcc")
    return cache_folder(machine) / f"jtcuda/cuda{bundle.cuda}_cudnn{bundle.cudnn}_{suffix}/bin" / program


def _no_nvcc(machine: Machine, why: Text) -> Measurement:
    wanted = is_on(machine, "use_cuda") or bool(machine.variable("nvcc_path"))
    return Measurement(NVCC, why, {"cuda": False, "nvcc_found": False, "wants_cuda": wanted})


def _building(machine: Machine, version: str) -> dict[str, object]:
    return {"cuda": True, "nvcc": version, "nvcc_found": True, "wants_cuda": is_on(machine, "use_cuda")}


def _examine(machine: Machine, nvcc: str) -> Iterator[Measurement]:
    status, output = machine.run([nvcc, "--version"])
    stated = re.search(r"\bV(\d+\.\d+\.\d+)", output)
    if status:
        yield _no_nvcc(machine, verbatim(complaint(output) or nvcc))
        return
    if not stated:
        raise CannotTellError(verbatim(f"{nvcc}: {complaint(output)}"))
    # Jittor follows a link to nvcc, but not one to a folder above it.
    home = (Path(nvcc).resolve() if Path(nvcc).is_symlink() else Path(nvcc).absolute()).parent.parent
    from_debian = Path(nvcc) == machine.root / "usr/bin/nvcc"
    libraries = machine.root / "usr/lib/x86_64-linux-gnu" if from_debian else home / "lib64"
    runtime = home / "bin/cudart64*" if machine.is_windows else libraries / "libcudart.so"
    found, whole = f"{stated[1]}, {nvcc}", any(runtime.parent.glob(runtime.name))
    shown = verbatim(found) if whole else _NO_TOOLKIT.filled(found=found, missing=runtime)
    yield Measurement(NVCC, shown, _building(machine, stated[1]) | {"nvcc_in_toolkit": whole})
    if whole:
        machine.tools.toolkit = Toolkit(nvcc, stated[1], home)
        places = _Places(machine, machine.tools.toolkit, libraries)
        yield from _libraries(machine, places)
        yield Measurement(CUDNN, _SKIPPED) if is_on(machine, "conv_opt") else _cudnn(machine, places)


class _Places:
    """Jittor looks in these folders alone: not on LD_LIBRARY_PATH, and not among pip's packages."""

    def __init__(self, machine: Machine, toolkit: Toolkit, libraries: Path) -> None:
        processor = "x86_64" if machine.interpreter.processor in ("x86_64", "amd64") else "aarch64"
        home, usr = toolkit.home, machine.root / "usr"
        target = home / f"targets/{processor}-linux"
        self._headers = [home / "include", target / "include", usr / "include"]
        self._libraries = [home / "bin", libraries, target / "lib", usr / f"lib/{processor}-linux-gnu"]
        self._libraries.append(usr / "lib")
        self._spelling = "{}64*.dll" if machine.is_windows else "lib{}.so"
        self._suffixes = ("", ".8") if toolkit.version.startswith("11.") else ("",)

    def header(self, name: str) -> Path | None:
        return _first(self._headers, [f"{name}.h"])

    def library(self, name: str) -> Path | None:
        return _first(self._libraries, [self.file_name(name) + suffix for suffix in self._suffixes])

    def file_name(self, name: str) -> str:
        return self._spelling.format(name)

    def missing(self, name: str) -> str | None:
        if not self.header(name):
            return f"{name}.h"
        return None if self.library(name) else self.file_name(name)


def _loader(machine: Machine) -> str:
    """The installed release's own account of the libraries that it loads, without its comments."""
    folder = machine.interpreter.packages.get("jittor")
    return re.sub(r"#.*", "", text_of(Path(folder, "compile_extern.py"))) if folder else ""


def _libraries(machine: Machine, places: _Places) -> Iterator[Measurement]:
    """The release has a list for the usual case, then a shorter one for conv_opt."""
    if lists := re.findall(r"""\blibs = \[(["']cublas["'].*)\]""", _loader(machine)):
        listed = re.findall(r"\w+", lists[-1 if is_on(machine, "conv_opt") else 0])
        names = [name for name in listed if name != "cudnn"]
        missing = ", ".join(filter(None, map(places.missing, names)))
        found = _LACKING.filled(files=missing) if missing else verbatim(", ".join(names))
        yield Measurement(LIBRARIES, found, {"cuda_libraries_found": not missing})


def _cudnn(machine: Machine, places: _Places) -> Measurement:
    header, library = places.header("cudnn"), places.library("cudnn")
    if not (header and library):
        return Measurement(CUDNN, NOT_FOUND.filled(name=places.missing("cudnn")), {"cudnn_found": False})
    defines = text_of(header.with_name("cudnn_version.h")) + text_of(header)
    parts = [re.search(rf"define CUDNN_{part} +(\d+)", defines) for part in ("MAJOR", "MINOR", "PATCHLEVEL")]
    version = ".".join(part[1] for part in parts if part) or None
    found = ", ".join(filter(None, [version, str(library)]))
    is_split = machine.tools.toolkit and satisfies(machine.tools.toolkit.version, ">=11")
    named = re.findall(r"""["']lib(cudnn_\w+)\.so["']""", _loader(machine)) if is_split else []
    lacking = next((places.file_name(name) for name in named if not places.library(name)), None)
    machine.tools.cudnn = "present" if lacking else "loadable"
    shown = _NO_TOOLKIT.filled(found=found, missing=lacking) if lacking else verbatim(found)
    # cuDNN 9 has these libraries under other names, which is another fault than their absence.
    whole = not lacking or bool(satisfies(version, ">=9"))
    return Measurement(CUDNN, shown, {"cudnn_found": whole, "cudnn": version})


def _first(folders: list[Path], patterns: list[str]) -> Path | None:
    files = (file for folder in folders for pattern in patterns for file in folder.glob(pattern))
    return next(filter(Path.is_file, files), None)
