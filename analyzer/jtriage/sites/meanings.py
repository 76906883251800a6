"""Reads rules/sites/. The Structs are the schema of its files."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from jtriage import prebuilt
from jtriage.model.language import Text
from jtriage.model.report import Fault
from jtriage.paths import bundled


class Family(Struct, frozen=True, forbid_unknown_fields=True):
    cause: str
    title: Text
    explanation: Text
    fix: Text
    fault: Fault | None = None
    defer: bool = False


class Meaning(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    family: str | None = None
    like: str | None = None
    call: str | None = None
    arg: str | None = None
    must: Text | None = None
    got: str | None = None
    title: Text | None = None
    why: Text | None = None
    fix: Text | None = None
    cause: str | None = None
    or_cause: str | None = None
    fault: Fault | None = None
    defer: bool | None = None
    reach: str | None = None
    fixed: str | None = None


class Sheet(Struct, frozen=True, forbid_unknown_fields=True):
    """The meanings of one of Jittor's files."""

    #: Sites that only pass on another error, or that the rule files explain in full.
    left_to_rules: tuple[str, ...] = ()
    #: Checks of Jittor's own state, which no argument explains.
    internal: tuple[str, ...] = ()
    #: Self-tests, maintainers' scripts and dead code. Should one fail after all, it counts as internal.
    unreachable: tuple[str, ...] = ()
    family: dict[str, Family] = {}
    site: dict[str, Meaning] = {}


class Trial(Struct, frozen=True, omit_defaults=True):
    """What a site's program printed in real Jittor, and its correction if that ran."""

    site: str
    jittor: str
    reach: str
    printed: str
    fixed: str | None = None


def sheet_path(file: str) -> Path:
    return bundled("rules") / "sites" / f"{file}.toml"


def trials_path(file: str) -> Path:
    return sheet_path(file).with_suffix(".jsonl")


def prebuilt_path(source: Path) -> Path:
    return source.with_suffix(".json")


def parse_sheet(path: Path) -> Sheet:
    return msgspec.toml.decode(path.read_bytes(), type=Sheet)


@cache
def sheet(file: str) -> Sheet:
    if not (path := sheet_path(file)).is_file():
        return Sheet()
    return prebuilt.load(
        Sheet,
        shipped=prebuilt_path(path),
        cached_as=f"sites-{file.replace('/', '-')}.json",
        sources=(path, Path(__file__)),
        build=lambda: parse_sheet(path),
    )


@cache
def trials(file: str) -> dict[str, Trial]:
    path = trials_path(file)
    found = msgspec.json.Decoder(Trial).decode_lines(path.read_bytes()) if path.is_file() else []
    return {each.site: each for each in found}


def is_left_to_rules(site: str) -> bool:
    file, _, key = site.partition(":")
    return key in sheet(file).left_to_rules


def meaning_of(site: str) -> Meaning | None:
    file, _, key = site.partition(":")
    if key in sheet(file).internal or key in sheet(file).unreachable:
        return Meaning(family="internal")
    meaning = sheet(file).site.get(key)
    if not meaning or not meaning.like:
        return meaning
    model = meaning_of(f"{file}:{meaning.like}")
    if not model:
        raise LookupError(f"{site} is like {meaning.like}, which has no meaning")
    own = {name: value for name, value in asdict(meaning).items() if value is not None}
    return replace(model, **{"reach": None, "fixed": None, **own})


def family_of(site: str, name: str | None) -> Family:
    return (sheet("families").family | sheet(site.partition(":")[0]).family)[name or ""]


def trial_of(site: str, meaning: Meaning) -> Trial | None:
    """None unless the program that stands in the sheet is the one that was recorded."""
    file, _, key = site.partition(":")
    trial = trials(file).get(key)
    return trial if trial and trial.reach == meaning.reach else None
