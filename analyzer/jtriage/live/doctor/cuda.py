"""The driver, the cards, and the toolkit and cuDNN that Jittor would pick."""

import re
from collections.abc import Iterator
from pathlib import Path

from jtriage.catalogue.releases import Download, download_for
from jtriage.live.doctor.cache import cache_folder
from jtriage.live.doctor.machine import NONE_FOUND, NOT_FOUND, CannotTellError, Machine, complaint, text_of
from jtriage.live.doctor.variables import is_on
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement

DRIVER, GPU = Text("NVIDIA driver", "显卡驱动"), Text("GPU", "显卡")
NVCC, CUDNN = verbatim("nvcc"), verbatim("cuDNN")

_UP_TO = Text("for CUDA up to {version}", "最高支持 CUDA {version}")
_CPU_ONLY = Text("none found; Jittor builds for the CPU", "没有找到，Jittor 只编译 CPU 版本")
_TURNED_OFF = Text("nvcc_path is empty; Jittor builds for the CPU", "nvcc_path 为空，Jittor 只编译 CPU 版本")
_TO_DOWNLOAD = Text("{version}, which Jittor downloads at import", "{version}，Jittor 会在 import 时下载")
_NO_TOOLKIT = Text("{found}, with no {missing}", "{found}，但没有 {missing}")
_SKIPPED = Text("not needed, as conv_opt is set", "设置了 conv_opt，不需要")

_USUAL_PLACES = ("usr/local/cuda/bin/nvcc", "usr/bin/nvcc", "opt/cuda/bin/nvcc")


def check_cuda(machine: Machine) -> Iterator[Measurement]:
    if machine.interpreter.system == "macos":
        yield _no_nvcc(machine, _CPU_ONLY)
        return
    try:
        driver, gpu = _driver_and_gpu(machine)
    except CannotTellError:
        # The driver decides which toolkit Jittor takes, unless a variable does.
        if machine.variable("nvcc_path") is not None:
            yield from _toolkit(machine, None)
        raise
    yield from (driver, gpu)
    yield from _toolkit(machine, driver.facts["driver_cuda"])


def _driver_and_gpu(machine: Machine) -> tuple[Measurement, Measurement]:
    """Jittor asks nvidia-smi for the version, but on Windows the driver's library."""
    offered = machine.ask("gpus")
    version, found = offered["driver"] if machine.is_windows else None, NONE_FOUND
    if not version and (smi := machine.which("nvidia-smi")):
        output = machine.run([smi]).output
        stated = re.search(r"CUDA (?:UMD )?Version *: *(\d+\.\d+)", output)
        version, found = stated and stated[1], verbatim(complaint(output))
    driver = Measurement(
        DRIVER, _UP_TO.filled(version=version) if version else found, {"driver_cuda": version}
    )
    cards = ", ".join(dict.fromkeys(f"{name} (sm_{arch})" for name, arch in offered["cards"]))
    facts = {"gpu_visible": bool(cards), "arch": tuple(sorted({arch for _, arch in offered["cards"]}))}
    return driver, Measurement(GPU, verbatim(cards) if cards else NONE_FOUND, facts)


def _toolkit(machine: Machine, driver: str | None) -> Iterator[Measurement]:
    chosen = machine.variable("nvcc_path")
    if chosen == "":
        yield _no_nvcc(machine, _TURNED_OFF)
        return
    places = ["nvcc", *(str(machine.root / place) for place in _USUAL_PLACES)]
    installed = next(filter(None, map(machine.which, places)), None)
    bundle = _bundle(machine, driver)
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
    return download_for(machine.interpreter.system, version, machine.interpreter.jittor)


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
    home = Path(nvcc).resolve().parent.parent
    from_debian = Path(nvcc) == machine.root / "usr/bin/nvcc"
    libraries = machine.root / "usr/lib/x86_64-linux-gnu" if from_debian else home / "lib64"
    runtime = home / "bin/cudart64*" if machine.is_windows else libraries / "libcudart.so"
    found, whole = f"{stated[1]}, {nvcc}", any(runtime.parent.glob(runtime.name))
    shown = verbatim(found) if whole else _NO_TOOLKIT.filled(found=found, missing=runtime)
    yield Measurement(NVCC, shown, _building(machine, stated[1]) | {"nvcc_in_toolkit": whole})
    if is_on(machine, "conv_opt"):
        yield Measurement(CUDNN, _SKIPPED)
    elif whole:
        yield _cudnn(machine, home, libraries, stated[1])


def _cudnn(machine: Machine, home: Path, libraries: Path, nvcc: str) -> Measurement:
    """Jittor looks in these folders alone: not on LD_LIBRARY_PATH, and not among pip's packages."""
    processor = "x86_64" if machine.interpreter.processor in ("x86_64", "amd64") else "aarch64"
    target, usr = home / f"targets/{processor}-linux", machine.root / "usr"
    header = _first([home / "include", target / "include", usr / "include"], ["cudnn.h"])
    if machine.is_windows:
        names = ["cudnn64*.dll"]
    else:
        names = ["libcudnn.so", "libcudnn.so.8"] if nvcc.startswith("11.") else ["libcudnn.so"]
    folders = [home / "bin", libraries, target / "lib", usr / f"lib/{processor}-linux-gnu", usr / "lib"]
    library = _first(folders, names)
    if not (header and library):
        missing = names[0] if header else "cudnn.h"
        return Measurement(CUDNN, NOT_FOUND.filled(name=missing), {"cudnn_found": False})
    defines = text_of(header.with_name("cudnn_version.h")) + text_of(header)
    parts = [re.search(rf"define CUDNN_{part} +(\d+)", defines) for part in ("MAJOR", "MINOR", "PATCHLEVEL")]
    version = ".".join(part[1] for part in parts if part) or None
    found = verbatim(", ".join(filter(None, [version, str(library)])))
    return Measurement(CUDNN, found, {"cudnn_found": True, "cudnn": version})


def _first(folders: list[Path], patterns: list[str]) -> Path | None:
    files = (file for folder in folders for pattern in patterns for file in folder.glob(pattern))
    return next(filter(Path.is_file, files), None)
