"""Compile probes: does a small kernel of ours compile for a given GPU architecture?"""

import json
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from jtriage.engine.probes.snippets import NEWEST_ARCH, OLDEST_ARCH, Snippet, control, snippet
from jtriage.model.trials import ProbeResult

_COMPILED, _COMPILE_ERROR = 0, 6  # nvrtcResult
_TIME_LIMIT = 10


class Toolkit(NamedTuple):
    libraries: tuple[str, ...]  # in loading order: NVRTC finds its builtins only if they are loaded
    includes: tuple[str, ...]


def find_toolkit() -> Toolkit | None:
    """The NVRTC of the `probe` extra, if that is installed."""
    spec = find_spec("nvidia")
    roots = [Path(root) for root in spec.submodule_search_locations or ()] if spec else []
    includes = tuple(str(root / "cuda_runtime" / "include") for root in roots)
    for root in roots:
        for builtins, compiler in (
            ("lib/libnvrtc-builtins.so.*", "lib/libnvrtc.so.*"),
            ("bin/nvrtc-builtins64_*.dll", "bin/nvrtc64_*_0.dll"),
        ):
            found = [min((root / "cuda_nvrtc").glob(name), default=None) for name in (builtins, compiler)]
            if all(found):
                return Toolkit(tuple(map(str, found)), includes)
    return None


def probe(name: str, arch: int | None, dtype: str | None = None) -> ProbeResult:
    """Compile the named probe. An unknown or newer `arch` is tried as the newest, which accepts the most."""
    target = min(arch or NEWEST_ARCH, NEWEST_ARCH)
    chosen = snippet(name, target, dtype)
    if chosen is None or target < OLDEST_ARCH:
        return ProbeResult("unsupported", name, target)
    toolkit = find_toolkit()
    if toolkit is None:
        return ProbeResult("not-installed", chosen.subject, target)
    return _compile(toolkit, chosen)


@lru_cache(maxsize=64)
def _compile(toolkit: Toolkit, chosen: Snippet) -> ProbeResult:
    """In a child process, so that a native crash or hang cannot take the scan with it."""
    import subprocess

    arch = chosen.job.arch
    broken = ProbeResult("broken", chosen.subject, arch)
    request = {**toolkit._asdict(), "jobs": [control(arch), chosen.job, chosen.contrast]}
    try:
        child = subprocess.run(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("nvrtc.py"))],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=_TIME_LIMIT,
            check=True,
        )
        answer = json.loads(child.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        return broken
    (control_status, _), (status, printed), (contrast_status, _) = answer["results"]
    if control_status != _COMPILED or status not in (_COMPILED, _COMPILE_ERROR):
        return broken
    return ProbeResult(
        "compiled" if status == _COMPILED else "failed",
        chosen.subject,
        arch,
        compiler=f"NVRTC {answer['version']}",
        errors=tuple(line.partition("error: ")[2] for line in printed.splitlines() if "error: " in line),
        compiles_with=chosen.contrast_label if contrast_status == _COMPILED else None,
        mechanism_only=chosen.mechanism_only,
    )
