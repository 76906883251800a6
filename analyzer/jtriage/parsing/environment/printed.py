"""What Jittor's banner says, and what paths give away. Backslashes have been turned into slashes."""

from jtriage.parsing.environment.collector import Collector, archs_in, search
from jtriage.parsing.readers.commands import compiler_named

VERSION = r"(\d{1,4}(?:\.\d{1,6}){1,4})"

_CUDA_BUILD = ("cuda key:", "Found cuda archs", "CUDA enabled", "JIT_cuda", "-DHAS_CUDA", "CUDA related path")

_CACHE = (
    r"/jt(\d\.\d{1,2}\.\d{1,3})/(g\+\+|clang|cl|icc)([\d.]{0,12})\w{0,3}"
    r"(?:/py(\d\.\d{1,2}\.\d{1,2})\w{0,6}(?:/([A-Za-z]{1,8}))?)?"
)
_SYSTEMS = {"Linux": "linux", "Windows": "windows", "macOS": "macos", "Darwin": "macos"}
_SYSTEM_SIGNS = (
    ("macos", ("-darwin.", ".dylib", "/opt/homebrew/", "/Library/Frameworks/", "/Library/Developer/")),
    ("linux", ("-linux-gnu", "dist-packages", "/usr/local/cuda", "/usr/include/", "_linux/bin/")),
    ("windows", ("win_amd64", "cl.exe", "nvcc.exe", "error LNK", "(0xC0000")),
)
_MACHINE_SIGNS = (
    ("aarch64", ("aarch64", "/AppleM", "-mcpu=apple-m", "-arm64")),
    ("i386", ("i386-linux", "i686-linux")),
    ("x86_64", ("x86_64-linux", "win_amd64", "/IntelR", "GenIntelR", "/AMDRyzen", "/AMDEPYC")),
)
_PYTHONS = (
    ("cpython-", r"cpython-(3)(\d{1,2})"),
    (".cp3", r"\.cp(3)(\d{1,2})-win"),
    ("python3.", r"(?:lib|lib64|include|bin)/python(3)\.(\d{1,2})"),
    ("ython3", r"[/l][Pp]ython(3)(\d{1,2})\b"),
)
_HOMES = (
    ("cache_path: ", r"cache_path: ([^\n]{1,300}?)/?\.cache/jittor"),
    (") src: ", r"\) src: ([^\n]{1,300}?)/(?:site-|dist-|python/jittor)"),
    ("site-packages", r'File "([^"\n]{1,300})/site-packages/jittor'),
    (".cache/jittor", r"""(?:location:|Source\]: |["'])((?:\w:)?/[^"'\n:]{1,120}?)/?\.cache/jittor"""),
)
_CONDA = ("conda", "miniforge", "mambaforge", "micromamba", "/envs/")
_NOT_CONDA = (
    "/usr/lib/python",
    "/usr/local/lib/python",
    "/.pyenv/",
    "/programs/python/",
    "/opt/homebrew/lib",
)


def read_banner(text: str, found: Collector) -> None:
    found.look("jittor", text, "Jittor(", rf"Jittor\({VERSION}")
    if compiler := search(text, " at ", rf"\] (g\+\+|clang|cl|icc) at [^\n]{{1,400}}?\({VERSION}\)"):
        found.note("compiler", f"{compiler[1]} {compiler[2]}")
    elif compiler := search(text, "Found ", rf"Found (\S{{0,200}}(?:\+\+|clang)[-\d.]{{0,6}})\({VERSION}\)"):
        found.note("compiler", f"{compiler_named(compiler[1]) or 'g++'} {compiler[2]}")
    found.look("nvcc", text, "cuda key:", rf"cuda key: ?cu{VERSION}")
    found.look("nvcc", text, "nvcc", rf"nvcc(?:\.exe|\.EXE)?\({VERSION}\)")
    if driver := search(text, "cuda_driver_version", r"cuda_driver_version: \[(\d{1,2}), ?(\d{1,2})"):
        found.note("driver_cuda", f"{driver[1]}.{driver[2]}")
    if archs := search(text, "Found cuda archs", r"Found cuda archs: \[([\d, ]{1,80})\]"):
        found.note("archs", archs_in(archs[1]))
    found.look("cudnn", text, "libcudnn", r"found \S{1,300}libcudnn\.so\.(\d{1,2})")
    if any(words in text for words in _CUDA_BUILD):
        found.note("cuda_enabled", True)
    elif "No CUDA found" in text or search(text, "Load nvcc_path:", r"(?m)Load nvcc_path: *$"):
        found.note("cuda_enabled", False)


def read_cache_path(text: str, found: Collector) -> str | None:
    """Returns the first three parts of Jittor's version, where the path is there."""
    if toolkit := search(text, "cu", rf"(?:/|key: ?)cu{VERSION}(?:_sm_([\d_]{{0,60}}))?"):
        found.note("nvcc", toolkit[1])
        found.note("archs", archs_in(toolkit[2] or ""))
        found.note("cuda_enabled", True)
    if bundle := search(text, "_cudnn", r"cuda(\d\d\.\d)_cudnn(\d)_[a-z]{3,5}/bin/nvcc"):
        found.note("nvcc", bundle[1], inferred=True)
        found.note("cudnn", bundle[2], inferred=True)
    if not (cache := search(text, "/jt", _CACHE)):
        return None
    found.note("compiler", f"{cache[2]} {cache[3]}".strip())
    found.note("python", cache[4])
    found.note("os", _SYSTEMS.get(cache[5]))
    if search(text, "/default/jit/", r"/jt\d\S{1,200}/default/jit/"):
        found.note("cuda_enabled", False)
    return cache[1]


def read_other_paths(text: str, found: Collector) -> None:
    if found.lacks("os"):
        found.note("os", _system(text), inferred=True)
    for needed, pattern in _PYTHONS:
        if found.lacks("python") and (python := search(text, needed, pattern)):
            found.note("python", f"{python[1]}.{python[2]}", inferred=True)
    found.look("jittor", text, ".egg", rf"/jittor-{VERSION}-py")
    found.look("nvcc", text, "/bin/nvcc", r"(?:cuda-|CUDA/v)(\d{1,2}\.\d)/bin/nvcc", inferred=True)
    if headers := search(text, "/usr/include/c++/", r"/usr/include/c\+\+/(\d{1,2})\b"):
        found.note("compiler", f"g++ {headers[1]}", inferred=True)
    if machine := _by_signs(text, _MACHINE_SIGNS):
        found.facts["machine"] = machine
    _read_homes(text, found)


def _by_signs(text: str, table: tuple[tuple[str, tuple[str, ...]], ...]) -> str | None:
    return next((name for name, signs in table if any(sign in text for sign in signs)), None)


def _system(text: str) -> str | None:
    if search(text, ":/", r"(?<![\w/])[A-Za-z]:/{1,2}\w"):
        return "windows"
    if system := _by_signs(text, _SYSTEM_SIGNS):
        return system
    if search(text, "/Users/", r"(?<![\w/])/Users/"):
        return "macos"
    return "linux" if search(text, "/", r"(?<![\w/])/(?:home|root|mnt|data)\d?/|/bin/sh: \d") else None


def _read_homes(text: str, found: Collector) -> None:
    cache, package, frame, file = (
        (home[1] if (home := search(text, needed, pattern)) else "") for needed, pattern in _HOMES
    )
    cache, package = cache or file, package or frame
    if " " in cache + package or not (cache + package).isascii():
        found.facts["odd_path"] = True
    elif cache and package:
        found.facts["odd_path"] = False
    # A package in the user's own folder does not show whose Python it is, but the standard library does.
    library = search(text, "runpy.py", r'File "([^"\n]{1,300})/runpy\.py')
    if any(sign in f"{package} {library[1] if library else ''}".lower() for sign in _CONDA):
        found.facts["conda"] = True
    elif any(sign in package.lower() for sign in _NOT_CONDA):
        found.facts["conda"] = False
