"""Stand-ins for Jittor and NumPy: the files that are looked at, and a tripwire against importing them."""

import gzip

TRIPWIRE = "raise SystemExit('this package must not be imported')\n"
#: Made up, but it puts its options together in Jittor's order and under Jittor's names.
COMPILER_PY = """\
import os
raise SystemExit("this package must not be imported")
cc_flags = " -Wall -std=c++14 " + os.environ.get("cc_flags", "") + " -ldl -shared "
open(os.path.join(jittor_path, "written"), "w")
os.mkdir(os.path.join(jittor_path, "made"))
if cc_type == "cl":
    if jittor_utils.msvc_path:
        cc_flags += f' -I"{jittor_utils.msvc_path}/VC/include" '
    def fix_cl_flags(words):
        return words.replace("-std=c++14", "-std:c++17") + " -link python3.lib"
cc_flags += f' -I"{os.path.join(jittor_path, "src")}" {py_include} '
if has_cuda:
    cc_flags += " -DHAS_CUDA "
    def convert_nvcc_flags(words):
        return words.replace("-Wall", "") + f' -x cu -ccbin="{cc_path}" '
    nvcc_flags = os.environ.get("nvcc_flags", "") + convert_nvcc_flags(cc_flags)
    max_arch = 90 if nvcc_version >= [11, 8] else 86
    flags.cuda_archs = [min(arch, max_arch) for arch in flags.cuda_archs]
    for arch in flags.cuda_archs:
        nvcc_flags += f" -code=sm_{arch} "
"""
LOADER_PY = """\
libs = ["cublas", "cudnn", "cufft"]
libs = ["cublas"]
parts = ["libcudnn_ops_infer.so"]
"""
SOURCES = (
    *("src/common.h", "src/utils/cache_compile.cc", "src/utils/vdp", "src/pybind/py_var_tracer.cc"),
    *("src/misc/own.cu", "extern/cuda/src/helper_cuda.cc", "extern/cuda/cudnn/src/cudnn_rnn_descriptor.cc"),
)


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def fake_packages(folder, jittor="1.3.11.0", numpy="1.26.4"):
    for name in ("jittor_utils", "numpy", "tqdm", "PIL", "win32file"):
        write(folder / name / "__init__.py", TRIPWIRE)
    write(folder / "numpy/version.py", f'version = "{numpy}"\n')
    write(folder / "jittor/__init__.py", f"__version__ = '{jittor}'\n{TRIPWIRE}")
    for name in SOURCES:
        write(folder / "jittor" / name)
    write(folder / "jittor/compiler.py", COMPILER_PY)
    write(folder / "jittor/compile_extern.py", LOADER_PY)
    write(folder / "jittor/utils/data.gz").write_bytes(gzip.compress(b'#include "common.h"\n'))
    write(
        folder / "jittor/src/flags.cc",
        'DEFINE_FLAG(int, lazy_execution, 1, "");\nDEFINE_FLAG(string, log_file, "", "");\n',
    )
    return folder
