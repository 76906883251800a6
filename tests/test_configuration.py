import pytest

from jtriage.bot.settings import Policy
from jtriage.configuration import SettingsError


def per_hour(text):
    return Policy.load({"JTRIAGE_BOT_PER_HOUR": text}, post=False, require_approval=False).per_hour


@pytest.mark.parametrize(
    ("text", "number"), [("007", 7), ("1_000", 1000), ("+5", 5), (" 5 ", 5), ("\uff11\uff12", 12), ("0", 0)]
)
def test_a_number_may_be_written_in_any_way_that_python_reads(text, number):
    assert per_hour(text) == number


@pytest.mark.parametrize("text", ["-01", "1.5", "many", "1__0"])
def test_another_number_is_refused_with_advice(text):
    with pytest.raises(SettingsError, match="JTRIAGE_BOT_PER_HOUR: give a whole number, at least 0"):
        per_hour(text)
