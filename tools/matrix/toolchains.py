"""Real compilers, toolkits, Pythons and Jittor releases, each installed into one folder when first asked for.

    tools = Toolchains(Path("toolchains"))
    tools.compiler("g++-12"), tools.nvcc("12.4"), tools.python("3.9"), tools.jittor("1.3.11.0")

They come from conda-forge, through micromamba, and from PyPI. Linux on x86-64 only.
"""

import fcntl
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

#: From this release nvcc is taken from NVIDIA's own wheels, since conda-forge lags behind.
FIRST_FROM_WHEELS = (13, 3)
CUDA_LIBRARIES = ("cublas", "curand", "cufft", "cusparse")
#: Jittor fetches these on import unless it is told not to.
NO_DOWNLOADS = dict.fromkeys(("use_mkl", "use_cutt", "use_nccl", "use_mpi", "use_cutlass"), "0")
_TARGET = Path("targets", "x86_64-linux")


class Toolchains:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def compiler(self, name: str) -> Path:
        """ "g++-12", "g++-11.4" or "clang-18"."""
        kind, _, version = name.partition("-")
        if kind == "clang":
            packages = (f"clangxx={version}", "llvm-openmp", "gxx_linux-64=12")
            return self._conda(name, *packages) / "bin" / "clang++"
        return self._conda(f"gxx-{version}", f"gxx_linux-64={version}") / "bin" / "x86_64-conda-linux-gnu-g++"

    def python(self, version: str) -> Path:
        """With pip and nothing else. Make a venv of it to install more."""
        return self._conda(f"python-{version}", f"python={version}", "pip") / "bin" / "python"

    def crypt_header(self) -> Path:
        """A folder with crypt.h. Python.h includes it up to 3.8, and conda-forge's compilers come without."""
        return self._conda("libxcrypt", "libxcrypt") / "include"

    def packages(self, *wanted: str) -> Path:
        """A conda environment with these: "openmpi=4"."""
        return self._conda("-".join(wanted).replace("=", "-"), *wanted)

    def jittor(self, version: str) -> Path:
        """A folder for PYTHONPATH, without Jittor's requirements."""
        return self._pip(f"jittor-{version}", self.python("3.11"), "--no-deps", f"jittor=={version}")

    def requirements(self, python: str, numpy: str) -> Path:
        """A folder for PYTHONPATH with what Jittor imports. `numpy` is "1", "2" or "1.26.4"."""
        wanted = (f"numpy=={numpy}.*", "tqdm", "pillow", "astunparse")
        name = f"requirements-{python}-numpy{numpy}"
        return self._pip(name, self.python(python), "--only-binary=:all:", *wanted)

    def cudnn(self, version: str) -> Path:
        """A folder with include/ and lib/, for CUDA 12."""
        return self._conda(f"cudnn-{version}", f"cudnn={version}", "cuda-version=12")

    def nvcc(self, version: str) -> Path:
        """In NVIDIA's layout of bin/, include/ and lib64/, which Jittor assumes. It has only the runtime."""
        return self._toolkit(f"cuda-{version}", version, [self._nvcc_files(version)])

    def full_toolkit(self, version: str, cudnn: str | None) -> Path:
        """The same with every library that Jittor loads, which takes some gigabytes."""
        parts = [self._nvcc_files(version), self._library_files(version)]
        parts += [self.cudnn(cudnn)] if cudnn else []
        return self._toolkit(f"cuda-{version}-cudnn{cudnn or '-none'}", version, parts)

    def environment(
        self, home: Path, jittor: str, python: str, numpy: str, compiler: str, nvcc: Path | None = None
    ) -> dict[str, str]:
        """All the variables under which `self.python(python)` builds and runs that Jittor, in `home`."""
        cc_path = self.compiler(compiler)
        libraries = [self.python(python).parents[1] / "lib", cc_path.parents[1] / "lib"]
        return NO_DOWNLOADS | {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PATH": f"{self.python(python).parent}:/usr/bin:/bin",
            "PYTHONPATH": f"{self.jittor(jittor)}:{self.requirements(python, numpy)}",
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
            "CPATH": str(self.crypt_header()),
            "cc_path": str(cc_path),
            "nvcc_path": str(nvcc or ""),
        }

    def _nvcc_files(self, version: str) -> Path:
        if _from_wheels(version):
            names = ("cuda-nvcc", "cuda-runtime", "cuda-crt", "nvvm")
            pinned = [f"nvidia-{name}=={version}.*" for name in names]
            folder = self._pip(f"nvcc-{version}", self.python("3.11"), *pinned, "nvidia-cuda-cccl")
            return folder / "nvidia" / "cu13"
        packages = ("cuda-nvcc-impl", "cuda-nvcc-tools", "cuda-cudart-dev", f"cuda-version={version}")
        return self._conda(f"nvcc-{version}", *packages) / _TARGET

    def _library_files(self, version: str) -> Path:
        packages = [f"lib{name}-dev" for name in CUDA_LIBRARIES]
        return self._conda(f"cuda-libraries-{version}", *packages, f"cuda-version={version}") / _TARGET

    def _toolkit(self, name: str, version: str, parts: list[Path]) -> Path:
        def link(folder: Path) -> None:
            for ours, theirs in (("include", "include"), ("lib64", "lib")):
                (folder / ours).mkdir(parents=True)
                files = {file.name: file for part in reversed(parts) for file in (part / theirs).iterdir()}
                # Wheels have libcudart.so.13 and no libcudart.so.
                bare = {name.partition(".so.")[0] + ".so": files[name] for name in files if ".so." in name}
                for each, file in (bare | files).items():
                    (folder / ours / each).symlink_to(file)
            (folder / "bin").symlink_to((parts[0] if _from_wheels(version) else parts[0].parents[1]) / "bin")

        return self._once(name, link) / "bin" / "nvcc"

    def _conda(self, name: str, *packages: str) -> Path:
        command = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", *packages, "-p"]
        return self._once(name, lambda folder: _run(*command, folder))

    def _pip(self, name: str, python: Path, *arguments: str) -> Path:
        command = [python, "-m", "pip", "install", "-q", "--no-compile", *arguments, "--target"]
        return self._once(name, lambda folder: _run(*command, folder))

    def _once(self, name: str, install: Callable[[Path], None]) -> Path:
        """Safe beside another process that asks for the same thing, and after one that was interrupted."""
        folder = self.root / name
        if not (folder / ".installed").exists():
            self.root.mkdir(parents=True, exist_ok=True)
            with (self.root / f".{name}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not (folder / ".installed").exists():
                    print(f"installing {name}", file=sys.stderr)
                    shutil.rmtree(folder, ignore_errors=True)
                    install(folder)
                    (folder / ".installed").touch()
        return folder


def _from_wheels(version: str) -> bool:
    return tuple(map(int, version.split("."))) >= FIRST_FROM_WHEELS


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)
