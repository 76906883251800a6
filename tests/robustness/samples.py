"""Real logs, and logs made from their lines."""

import re

from hypothesis import strategies as st

from benchmarks.logs import THREADS, rule_examples
from tests.intake.samples import EXAMPLES

RULE_EXAMPLES = rule_examples()
WHOLE_LOGS = [*EXAMPLES.values(), *(path.read_bytes().decode() for path in sorted(THREADS.glob("0*")))]
ODD_NUMBERS = ["", "0", "-1", "2147483648", "9" * 19, "9" * 400, "9" * 5000, "1e999", "nan", "٣", "²"]

logs = st.sampled_from(RULE_EXAMPLES) | st.sampled_from(WHOLE_LOGS)
any_text = st.text(st.characters(exclude_categories=()))  # lone surrogates too


@st.composite
def spliced(draw):
    """Stretches of real logs, cut anywhere and joined by anything."""
    pieces = []
    for log in draw(st.lists(logs, min_size=1, max_size=5)):
        start = draw(st.just(0) | st.integers(0, len(log)))
        end = draw(st.just(len(log)) | st.integers(start, len(log)))
        pieces += [log[start:end][:3000], draw(st.sampled_from(["", " ", "\n", "\r"]) | any_text)]
    return "".join(pieces)


@st.composite
def with_odd_numbers(draw):
    """One number of a real log replaced, or all that are not in a record's time stamp."""
    log, odd = draw(st.sampled_from(RULE_EXAMPLES)), draw(st.sampled_from(ODD_NUMBERS))
    spans = [found.span(1) for found in re.finditer(r"\d{4} [\d:.]{15} \d+|(\d+)", log) if found[1]]
    if spans and draw(st.booleans()):
        spans = [draw(st.sampled_from(spans))]
    for start, end in reversed(spans):
        log = log[:start] + odd + log[end:]
    return log
