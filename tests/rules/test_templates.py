import pytest

from jtriage.rules.templates import fill, fill_command


def test_an_optional_part_needs_all_its_names():
    assert fill("Old.[? sm_{arch} on {os}.?][? Yes {arch}.?]", {"arch": "61"}) == "Old. Yes 61."


def test_a_value_is_not_filled_in_again():
    assert fill("{a} {b}", {"a": "{b}[? x ?]", "b": "2"}) == "{b}[? x ?] 2"


@pytest.mark.parametrize("value", ["a; rm -rf ~", "$(id)", "--index-url", "a b", "a\n", "`id`", "%PATH%"])
def test_a_command_takes_only_plain_values(value):
    assert fill_command("pip install {name}", {"name": value}) is None
    assert fill_command("pip install {name}", {"name": "python3.8-dev"}) == "pip install python3.8-dev"
