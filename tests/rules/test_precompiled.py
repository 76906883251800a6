import pytest

from jtriage.rules import precompiled

RUNAWAY = "(?P<run>a|aa)+$"


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """The rules folder of a wheel, and a `regex` that can no longer compile."""
    (tmp_path / precompiled.PRECOMPILED).write_bytes(precompiled.precompile([RUNAWAY]))
    monkeypatch.setattr(precompiled.paths, "bundled", lambda name: tmp_path)
    monkeypatch.setattr(precompiled.regex, "compile", lambda pattern, **_: "compiled afresh")
    precompiled._precompiled.cache_clear()
    yield tmp_path
    precompiled._precompiled.cache_clear()


def test_a_stored_pattern_captures_and_keeps_its_time_limit(wheel):
    pattern = precompiled.compile_pattern(RUNAWAY)
    assert pattern.search("ba")["run"] == "a"
    with pytest.raises(TimeoutError):
        pattern.search("a" * 200 + "!", timeout=0.01)


def test_patterns_of_another_regex_release_are_not_used(wheel):
    (wheel / precompiled.PRECOMPILED).rename(wheel / "patterns-regex-0.pickle")
    assert precompiled.compile_pattern(RUNAWAY) == "compiled afresh"
