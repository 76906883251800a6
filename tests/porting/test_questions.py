import pytest
from click.testing import CliRunner

from jtriage import analyze
from jtriage.cli import main
from jtriage.render import render


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("torch.cdist", ["torch.cdist"]),
        ("clamp", ["torch.clamp", "Tensor.clamp"]),
        ("`x.clamp()`", ["Tensor.clamp"]),
        ("jittor里torch.cdist怎么写？", ["torch.cdist"]),
        ("Jittor 有没有 NLLLoss？", ["nn.NLLLoss"]),
        ("What is the equivalent of torch.nn.functional.cross_entropy?", ["F.cross_entropy"]),
        ("How do I write jt.cdist, the max of a sum?", ["torch.cdist"]),
        ("My model with torch.cdist hangs after an hour.", []),
        ("Is there an equivalent of np.argmax?", []),
        ("有没有人遇到过这个问题", []),
    ],
)
def test_a_question_about_a_name_gets_its_row_and_no_request_for_a_log(text, names):
    report = analyze(text)
    assert (report.status, [each.name for each in report.names]) == ("no-log", names)
    assert bool(report.ask) != bool(names or report.answers)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_row_is_shown(form):
    assert "min_v" in render(analyze("torch.clamp", lang="zh"), form)


def test_a_search_leads_with_the_row():
    assert "min_v" in CliRunner().invoke(main, ["kb", "search", "torch.clamp"]).stdout.partition("\n")[0]
