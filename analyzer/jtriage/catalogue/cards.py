"""The architectures of NVIDIA's cards, by the names that people and nvidia-smi give them."""

from jtriage.catalogue.tables import table
from jtriage.model.text import compiled

_MODEL = (
    r"(?a)(?<![\w.])(?:(quadro rtx|rtx pro|rtx|gtx?|geforce|tesla|quadro|nvidia) ?)?"
    r"([a-z]{1,2}\d{1,4}|\d{3,4}|titan ?(?:xp|x|v|rtx))( ?ti|s| super|d|g|mx?|(?: sff)? ada)?(?![\w.]\w|\w)"
)
_ABOUT_CARDS = ("显卡", "gpu", "card")


def archs_named(text: str) -> tuple[int, ...]:
    """Of the cards that a lower-case text names."""
    archs = set()
    for line in text.split("\n"):
        for brand, model, suffix in compiled(_MODEL).findall(line):
            # A bare 1080 or t4 could be anything.
            if brand or "ti" in suffix or any(word in line for word in _ABOUT_CARDS):
                archs.add(_arch(brand, model.replace("titan ", "titan"), suffix.replace(" sff", "")))
    return tuple(sorted(filter(None, archs)))


def arch_of_card(name: str) -> int | None:
    """Of a text that is known to be a card's name, such as "4090" or "RTX PRO 6000"."""
    archs = archs_named(f"gpu {name.lower()}")
    return archs[0] if len(archs) == 1 else None


def _arch(brand: str, model: str, suffix: str) -> int | None:
    cards = table("gpus")["arch"].items()
    # A laptop's M can be of another generation than its base model.
    names = [model + suffix] if suffix.startswith("m") else [model + suffix, f"{brand} {model}", model]
    return next((int(arch) for name in names for arch, models in cards if name in models), None)
