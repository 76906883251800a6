import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from jtriage.catalogue.api import latest
from jtriage.kb.bug_reports import drafts
from jtriage.kb.releases import people_by_series, ranking
from jtriage.kb.reproducers import showings
from jtriage.kb.shares import create_share
from jtriage_web.display.chart import chart_of
from tests.kb.samples import add_rule, failure, thread

NEWEST = latest().rpartition(".")[0]


@pytest.fixture
def reported():
    """The cog hits more people in all, and the gear more on the newest release."""
    for word, fault, affects in [
        ("gear", "jittor", None),
        ("cog", "jittor", None),
        ("belt", "code", None),
        ("axle", "jittor", "<1.3.9"),
    ]:
        add_rule(word, fault, affects)
    thread(("ann", failure("gear broke", latest())), ("ann", failure("gear broke", latest())))
    thread(("bo", failure("gear broke", latest())))
    share = create_share(failure("gear broke", latest()) + "a private remark\n")
    thread(("cy", failure("cog broke", latest())))
    for name in ("di", "ed", "flo"):
        thread(
            (name, failure("cog broke")),
            (f"{name}2", failure("belt broke", latest())),
            (f"{name}3", failure("axle broke")),
        )
    return share


def test_bugs_are_ranked_by_the_people_on_the_newest_release(reported):
    ranked = ranking()
    assert ranked.release == ranked.releases[0] == NEWEST
    assert [(bug.rule.id, bug.on_release, bug.on_others) for bug in ranked.bugs[:2]] == [
        ("gear-broke", 3, 0),
        ("cog-broke", 1, 3),
    ]
    assert not {"belt-broke", "axle-broke"} & {bug.rule.id for bug in ranked.bugs}
    assert [bug.rule.id for bug in ranking("1.3.8").bugs[:2]] == ["cog-broke", "axle-broke"]


def test_a_draft_fills_in_jittors_form_and_gives_away_no_share(reported):
    (report,) = drafts(ranking().bugs[0], NEWEST, "en")
    fields = {name: text for name, (text,) in parse_qs(urlsplit(report.address).query).items()}
    assert (fields["title"], fields["log"], fields["jittor-version"]) == (
        "The gear broke",
        "ValueError: gear broke",
        latest(),
    )
    assert f"3 on Jittor {NEWEST}" in fields["description"]
    assert "no reproducer yet" in fields["reproduce"]
    assert all(text in report.markdown for name, text in fields.items() if name not in ("template", "title"))
    assert not re.search(f"zhangsan|private|{reported.id}", report.markdown)


def test_each_form_of_a_gathering_cause_gets_the_program_that_failed_in_that_way():
    programs = {
        each.finding.evidence[0].text: each.reproducer for each in showings("jittor-op-bug", NEWEST, "en")
    }
    assert "nn.Mish" in next(each.program for line, each in programs.items() if "softplus" in line)
    assert "ReflectionPad2d" in next(each.program for line, each in programs.items() if "'tuple'" in line)


def test_a_file_that_does_not_compile_is_reproduced_by_an_import():
    (showing,) = showings("clang-data-cc-cast", NEWEST, "en")
    assert showing.reproducer.program == "import jittor"
    assert "`data.cc` did not compile" in showing.reproducer.origin.en


def test_a_program_written_from_a_log_says_that_it_was_not_run():
    (showing,) = showings("tensor-core-rounding", NEWEST, "en")
    assert "has not been run" in showing.reproducer.origin.en
    assert "import jittor" in showing.reproducer.program


def test_the_page_has_a_draft_for_every_bug_in_the_order_of_the_ranking(maintainer, reported):
    page = maintainer.get("/maintainer/bugs?lang=zh").text
    cards = dict(re.findall(r'(?s)<article class="card row bug" id="(.+?)">(.+?)</article>', page))
    assert list(cards) == [bug.rule.id for bug in ranking().bugs]
    assert all("### 复现步骤" in card for card in cards.values())
    assert "nn.AvgPool2d(7)" in html.unescape(cards["pool-kernel-equals-input"])
    assert maintainer.get("/maintainer/bugs?release=nonsense").status_code == 404


def test_by_release_counts_shares_leads_with_the_newest_and_marks_jittors_bugs(maintainer, reported):
    counts = people_by_series()
    assert next(iter(counts)) == NEWEST
    assert list(counts).index("1.3.10") < list(counts).index("1.3.9")
    assert counts[NEWEST]["gear-broke"] == 3
    page = html.unescape(maintainer.get("/maintainer/releases").text)
    total = sum(sum(causes.values()) for causes in counts.values())
    assert sum(map(int, re.findall(r": (\d+)</title></rect>", page))) == total
    assert sum(map(int, re.findall(r"<td><b>(\d+)", page))) == total
    assert set(re.findall(r"The (\w+) broke</a> <span[^>]+>Jittor's bug", page)) == {"gear", "cog", "axle"}


def test_the_chart_colours_the_newest_releases_causes_and_pools_the_rest():
    chart = chart_of(
        {"1.3": {"new": 2}, "1.2": dict(zip("abcdefghi", (4, 3, 3, 3, 3, 1, 1, 1, 1), strict=True))}
    )
    assert [(each.cause, each.colour, each.start, each.length) for each in chart.bars[0].segments] == [
        ("new", 0, 0, 10)
    ]
    assert chart.bars[1].segments[-1] == (None, 7, 3, 85, 15)
    assert chart_of({}).bars == []
