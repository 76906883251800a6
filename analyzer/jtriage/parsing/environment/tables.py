"""Look-ups in the small tables of rules/facts/: graphics cards, and projects built on Jittor."""

from collections.abc import Iterable

from jtriage.catalogue.tables import table
from jtriage.model.text import compiled

_MODEL = (
    r"(?a)(?<![\w.])(?:(rtx|gtx|geforce|tesla|quadro|nvidia) ?)?"
    r"((?:[a-z]{1,2}\d{1,4}|\d{3,4})(?: ada)?|titan ?(?:xp|x|v|rtx))( ?ti|s| super|d|g)?(?![\w.]\w|\w)"
)
_ABOUT_CARDS = ("显卡", "gpu", "card")


def gpu_archs(text: str) -> tuple[int, ...]:
    """The architectures of the cards that a lower-case text names."""
    archs = set()
    for line in text.split("\n"):
        for brand, model, suffix in compiled(_MODEL).findall(line):
            # A bare 1080 or t4 could be anything.
            if brand or "ti" in suffix or any(word in line for word in _ABOUT_CARDS):
                cards = table("gpus")["arch"]
                names = (f"{brand} {model}", model.replace("titan ", "titan"))
                name = next((name for name in names if any(name in models for models in cards.values())), "")
                archs |= {int(arch) for arch, models in cards.items() if name in models}
    return tuple(sorted(archs))


def project_of(files: Iterable[str]) -> str | None:
    """The project that the outermost of these frames' files belongs to."""
    for file in files:
        path = "/" + file.replace("\\", "/").lower()
        if "-packages/jittor" not in path and path.count("/") > 1:
            for project, signs in table("projects")["folders"].items():
                if any(f"/{sign}" in path for sign in signs):
                    return str(project)
    return None
