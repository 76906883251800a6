"""What the poster adds: the output of nvidia-smi, `nvcc -V` and pip, and their own words."""

from jtriage.catalogue.cards import archs_named
from jtriage.model.text import compiled, contains_any
from jtriage.model.versions import satisfies
from jtriage.parsing.environment.collector import Collector, search
from jtriage.parsing.environment.printed import VERSION

_IS = r"(?:[ \t]|[=:：]|版本号?|[为是]|version|is|v){0,8}"
_LISTED = r"(?m)^(?:PACKAGE(?: +|==)|Name: PACKAGE\nVersion: |Successfully installed.{0,300}\bPACKAGE-)"
_STATED = (
    ("jittor", "jittor", rf"jittor(?:{_IS}|-)(1\.\d\.\d{{1,2}}(?:\.\d{{1,3}})?)"),
    ("python", "python", rf"python{_IS}(3\.\d{{1,2}}(?:\.\d{{1,2}})?)(?![-\d])"),
    ("numpy", "numpy", rf"numpy(?:{_IS}|-)([12]\.\d{{1,2}}(?:\.\d{{1,2}})?)"),
    ("cudnn", "cudnn", rf"cudnn{_IS}([789](?:\.\d{{1,2}}){{0,2}})(?!\d)"),
    ("nvcc", "cuda", rf"(?:cuda|nvcc){_IS}((?:9|1\d)\.\d)"),
)
#: Words of advice and of hope: a version beside them is not the one in use.
_ADVICE = ("install ", "upgrade", "downgrade", "try ", "升级", "降级", "降到", "试试", "尝试", "建议", "换成")
_SYSTEMS = (
    ("linux", r"ubuntu|centos|debian|linux|wsl"),
    ("windows", r"windows|\bwin ?1[01]"),
    ("macos", r"mac ?os|macbook"),
)

#: The banner of nvidia-smi, which has the second form from driver 610, or two lines of `nvidia-smi -q`.
_DRIVER = (
    r"(?:Driver|KMD) Version *: [\d.]{1,12}(?: \[[^\]\n]{0,200}\])?\s+CUDA (?:UMD )?Version *: (\d{1,2}\.\d)"
)

_LABELS = ("jittor version", "python version", "版本", "operating system", "操作系统", "os: ", "jittor: ")
_LABELLED = (
    r"(?im)^[#*\- ]*+(?:[^/\n]{1,20} / )?(jittor|python|cuda|cudnn|numpy|gpu|os|operating system|操作系统)"
    r" ?(?:version|版本)?(?: ?[:：] *+| *+\n\s*+)([^#\n].{0,80})"
)


def read_tool_output(text: str, found: Collector) -> None:
    found.look("driver_cuda", text, "CUDA Version", _DRIVER)
    found.look("driver_cuda", text, "CUDA UMD Version", _DRIVER)
    found.look("nvcc", text, "Cuda compilation", rf"Cuda compilation tools, release [\d.]{{1,6}}, V{VERSION}")
    for package in ("jittor", "numpy"):
        listed = _LISTED.replace("PACKAGE", package)
        if any(sign in text for sign in (f"\n{package} ", f"{package}==", f": {package}\n", f" {package}-")):
            found.look(package, text, package, listed + VERSION)
    found.look("numpy", text, "be run in", rf"cannot be run in\sNumPy {VERSION}")
    found.look("python", text, "Python 3", r"(?m)^Python (3\.\d{1,2}\.\d{1,2})")
    if found.lacks("archs") and "NVIDIA-SMI" in text:
        cards = "\n".join(compiled(r"(?m)^\| +\d{1,2} +([A-Z][^|\n]{1,40})\|").findall(text))
        found.note("archs", archs_named(cards.lower()), inferred=True)


def read_labelled(text: str, found: Collector, dated: str | None) -> None:
    """The fields of Jittor's issue form, and lines such as `Jittor version: 1.3.8.5`."""
    if not contains_any(text.lower(), *_LABELS):
        return
    for label, value in compiled(_LABELLED).findall(text):
        label = label.lower()
        if label == "gpu" and value.lower() == "cpu only":
            found.note("cuda_enabled", False, inferred=True)
        else:
            read_prose(f"{label} {value}", found, dated)


def read_prose(prose: str, found: Collector, dated: str | None) -> None:
    """A poster who names two versions or two kinds of card is comparing them, so neither is taken.

    Nor is a Jittor outside `dated`, the range that the log itself shows.
    """
    lines = prose.lower().split("\n")
    text = "\n".join(line for line in lines if not any(word in line for word in _ADVICE))
    if not text:
        return
    for field, needed, pattern in _STATED:
        if found.lacks(field) and needed in text and len(named := set(compiled(pattern).findall(text))) == 1:
            version = named.pop()
            if field != "jittor" or not dated or satisfies(version, dated):
                found.note(field, version, inferred=True)
    if found.lacks("os"):
        systems = [name for name, pattern in _SYSTEMS if search(text, "", pattern)]
        found.note(
            "os", "linux" if "wsl" in text else systems[0] if len(systems) == 1 else None, inferred=True
        )
    if found.lacks("archs") and len(archs := archs_named(text)) == 1:
        found.note("archs", archs, inferred=True)
