import pytest

from jtriage.render.quoting import escaped
from jtriage.rules.templates import fill, fill_command
from tests.prose import as_posted


def test_an_optional_part_needs_all_its_names():
    assert fill("Old.[? sm_{arch} on {os}.?][? Yes {arch}.?]", {"arch": "61"}) == "Old. Yes 61."


def test_a_value_is_not_filled_in_again():
    assert fill("{a} {b}", {"a": "{b}[? x ?]", "b": "2"}) == "{b}[? x ?] 2"


@pytest.mark.parametrize("value", ["a; rm -rf ~", "$(id)", "--index-url", "a b", "a\n", "`id`", "%PATH%"])
def test_a_command_takes_only_plain_values(value):
    assert fill_command("pip install {name}", {"name": value}) is None
    assert fill_command("pip install {name}", {"name": "python3.8-dev"}) == "pip install python3.8-dev"


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("160000114688", "149 GiB"),
        ("1610612736", "1.5 GiB"),
        ("536870912", "512 MiB"),
        ("2048", "2 KiB"),
        ("0", "0 B"),
        ("7.45 GiB", "7.45 GiB"),
    ],
)
def test_bytes_are_shown_in_the_largest_unit_that_they_fill(value, shown):
    assert fill("[?{need:size}?][? {other:size}?]", {"need": value}) == shown


@pytest.mark.parametrize("value", ["a` @all `b", "`", "``", "`a``b`", "`gcc'", "a\nb", "", f"`{'a' * 200}`"])
def test_a_value_neither_ends_its_code_span_nor_opens_one(value):
    prose, spans = as_posted(escaped(fill("In `{name}` use `--flag`.", {"name": value})))
    assert (prose.split(), spans[1:]) == (["In", "use", "."], ["--flag"])
    assert as_posted(escaped(fill("In {name} use `--flag`.", {"name": value})))[1][-1] == "--flag"


def test_a_value_outside_a_span_keeps_its_own_spans():
    assert fill("It got {got}.", {"got": "`x` and `y`"}) == "It got `x` and `y`."
