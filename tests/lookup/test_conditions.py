import re

from jtriage.authoring.conditions import cases, conditional_remedies
from jtriage.authoring.describing import plain_text
from jtriage.model.text import has_chinese
from jtriage.rules import load_rulebook
from tests.prose import loose_code


def remedies(cause, lang="en"):
    return conditional_remedies(load_rulebook().rules[cause], load_rulebook(), lang)


def test_every_tag_of_a_remedy_is_worded():
    tags = {
        name: {tag for remedy in rule.remedies for tag in remedy.tags or ()}
        for name, rule in load_rulebook().rules.items()
    }
    assert {name: set(worded) for name, worded in cases().items()} == {n: t for n, t in tags.items() if t}


def test_every_remedy_is_shown_and_its_condition_is_prose():
    for name, rule in load_rulebook().rules.items():
        english, chinese = remedies(name), remedies(name, "zh")
        assert len(english) == len(rule.remedies), name
        for one, other in zip(english, chinese, strict=True):
            assert loose_code(one.condition) == loose_code(other.condition) == []
            assert has_chinese(other.condition) == bool(one.condition)
            assert " = " not in one.condition


def test_windows_is_never_offered_another_systems_command():
    for name in load_rulebook().rules:
        for condition, _, commands in remedies(name):
            for place, text in commands:
                if re.search(r"\b(?:export|brew|sudo) ", text):
                    assert "Windows" not in (place or condition), (name, text)
                    assert re.search("Linux|macOS|WSL", place or condition), (name, text)


def test_a_variable_is_set_in_each_shells_way():
    commands = next(each.commands for each in remedies("download-failed") if "CUTLASS" in each.condition)
    assert dict(commands) == {
        "Linux or macOS": "export use_cutlass=0",
        "Windows, in cmd": 'set "use_cutlass=0"',
        "Windows, in PowerShell": '$env:use_cutlass="0"',
    }


def test_the_usual_remedy_comes_first_and_a_rare_one_says_when():
    first, *others = remedies("broken-install")
    assert first.condition == ""
    assert "jittor==VERSION " in dict(first.commands)["Windows or macOS"]
    assert "Replace `VERSION`" in first.remedy.caution
    brew = next(each for each in others if "brew install" in str(each.commands))
    assert "macOS" in brew.condition
    assert brew.condition in plain_text(load_rulebook().rules["broken-install"], "en")


def test_windows_is_not_sent_to_a_release_that_fails_there():
    offered = [
        text
        for name in load_rulebook().rules
        for condition, _, commands in remedies(name)
        for place, text in commands
        if "jittor==" in text and ("Windows" in place or not (place or re.search("Linux|macOS", condition)))
    ]
    assert offered
    assert [text for text in offered if re.search(r"jittor==1\.3\.(?:9|1\d)", text)] == []
