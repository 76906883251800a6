from pathlib import Path

import msgspec

from jtriage import paths, prebuilt
from jtriage.sites.meanings import Sheet, parse_sheet, prebuilt_path, sheet_path


def load(source: Path, parsed: list[Path]) -> Sheet:
    def build() -> Sheet:
        parsed.append(source)
        return parse_sheet(source)

    return prebuilt.load(
        Sheet, shipped=prebuilt_path(source), cached_as="sheet.json", sources=[source], build=build
    )


def test_a_checkout_parses_a_sheet_again_only_when_it_or_its_cache_has_changed(tmp_path: Path) -> None:
    source, parsed = tmp_path / "a.py.toml", list[Path]()
    source.write_text('internal = ["one"]')
    assert [load(source, parsed).internal for _ in range(2)] == [("one",), ("one",)]
    assert len(parsed) == 1
    source.write_text('internal = ["another"]')
    assert load(source, parsed).internal == ("another",)
    (paths.caches() / "sheet.json").write_bytes(b"\xff[")
    assert load(source, parsed).internal == ("another",)
    assert len(parsed) == 3


def test_a_shipped_sheet_is_whole_and_is_not_parsed(tmp_path: Path) -> None:
    source, parsed = tmp_path / "nn.py.toml", list[Path]()
    whole = parse_sheet(sheet_path("nn.py"))
    prebuilt_path(source).write_bytes(msgspec.json.encode(whole))
    assert (load(source, parsed), parsed) == (whole, [])
