"""Where the bundled data and the user's data live."""

import os
from functools import cache
from pathlib import Path


@cache
def bundled(name: str) -> Path:
    """The `rules`, `corpus` or `examples` folder: the checkout's, or else the copy in the wheel."""
    package = Path(__file__).parent
    checkout = package.parent.parent
    if package.parent.name == "analyzer" and (checkout / "pyproject.toml").is_file():
        return checkout / name
    return package / "data" / name


def home() -> Path:
    """The user's data folder. It may not exist, and may not be writable."""
    if chosen := os.environ.get("JTRIAGE_HOME"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("jtriage", appauthor=False)


def database() -> Path:
    return home() / "jtriage.sqlite"


def user_rules() -> Path:
    return home() / "rules"


def caches() -> Path:
    """Files that are rebuilt when missing; deleting this folder loses nothing."""
    return home() / "cache"
