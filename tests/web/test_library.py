import html
import re

import pytest

from jtriage.lookup.answers import load_answers
from jtriage.rules import load_rulebook
from jtriage.similar.corpus import load_corpus
from jtriage_web.display.filters import prose, web_url
from tests.kb.samples import add_rule, failure, thread
from tests.web.fixtures import break_store


def links(page, kind):
    return re.findall(rf'href="(/{kind}/[^"]+)"', page.text)


def test_every_cause_is_listed_and_has_a_page(client):
    listed = links(client.get("/causes"), "causes")
    assert sorted(listed) == sorted(f"/causes/{cause}" for cause in load_rulebook().rules)
    for place, link in enumerate(listed):
        page = client.get(link, query_string={"lang": "zh" if place % 2 else "en"})
        assert (page.status_code, "[?" in page.text) == (200, False), link


def test_a_cause_and_its_reports_link_to_each_other(client):
    reports = links(client.get("/causes/half-atomics-below-sm70"), "reports")
    assert "/reports/jittor-501" in reports
    assert links(client.get("/reports/jittor-501"), "causes") == ["/causes/half-atomics-below-sm70"]
    assert client.get("/causes/nothing").status_code == client.get("/reports/nothing").status_code == 404


def test_bundled_reports_have_pages(client):
    for report in load_corpus()[::10]:
        assert client.get(f"/reports/{report.id}").status_code == 200, report.id


def test_an_imported_thread_is_found_and_shown_as_text(client):
    report = thread(("a", failure("<b>quuxword</b>")), ("b", "试试重装"), accepted=2)
    assert links(client.get("/search?q=quuxword"), "reports") == [f"/reports/{report}"]
    page = client.get(f"/reports/{report}").text
    assert "&lt;b&gt;quuxword" in page
    assert "accepted answer" in page


@pytest.mark.parametrize("query", ["显存", "GPU out of memory"])
def test_search_finds_causes_and_reports_in_either_language(client, query):
    page = client.get("/search", query_string={"q": query})
    assert "/causes/cuda-out-of-memory" in links(page, "causes")
    assert links(page, "reports")


def test_the_compatibility_tables_are_those_of_the_rules(client):
    page = client.get("/compatibility").text
    for row in load_rulebook().tables["toolkits"]["toolkit"]:
        cells = page.partition(f">{row['version']}</th>")[2].partition("</tr>")[0]
        assert f"sm_{row['min_arch']} – sm_{row['max_arch']}" in cells
    assert "/causes/half-atomics-below-sm70" in page


def test_bundled_knowledge_stays_readable_without_the_database(client, home):
    break_store(home)
    for path in ("/causes", "/causes/half-atomics-below-sm70", "/reports/jittor-501", "/search?q=atomicCAS"):
        assert "half-atomics-below-sm70" in client.get(path).text, path


def test_foreign_text_makes_neither_markup_nor_a_script_link():
    assert prose("<i> `<b>` `") == "&lt;i&gt; <code>&lt;b&gt;</code> `"
    assert web_url("javascript:alert(1)") is None


def test_a_pytorch_name_gets_its_row_from_the_search_and_from_the_form(client):
    assert "min_v" in client.get("/search", query_string={"q": "torch.clamp"}).text
    assert "min_v" in client.post("/scan", data={"log": "torch.clamp 怎么写"}).text


def lead(client, query):
    page = client.get("/search", query_string={"q": query}).text
    return page.partition('id="lead"')[2].partition("<section id=")[0] or None


def test_search_leads_with_the_answer_itself(client):
    assert "total += loss.item()" in lead(client, "显存越跑越多")
    assert "Use a smaller batch" in lead(client, "OOM")
    assert 'id="cause-disk-full"' in lead(client, "OSError: [Errno 28] No space left on device")


def test_search_says_when_nothing_fits(client):
    page = client.get("/search", query_string={"q": "<b>how to cook rice"}).text
    assert ('id="no-answer"' in page, 'id="lead"' in page, "<b>how" in page) == (True, False, False)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_each_suggested_query_has_an_answer(client, lang):
    suggested = re.findall(r'href="(/search\?q=[^"]+)"', client.get(f"/search?lang={lang}").text)
    assert len(suggested) == 5
    for address in suggested:
        assert 'id="lead"' in client.get(html.unescape(address)).text, address


def test_every_answer_is_listed_and_has_a_page(client):
    listed = links(client.get("/search"), "answers")
    assert listed == [f"/answers/{name}" for name in load_answers()]
    assert {client.get(link).status_code for link in listed} == {200}
    assert client.get("/answers/nothing").status_code == 404


def test_the_form_gives_a_short_answer(client):
    assert 'id="answer-several-gpus"' in client.post("/scan", data={"log": "怎么用两张卡训练"}).text


def test_the_api_searches(client):
    found = client.get("/api/v1/search", query_string={"q": "爆显存", "lang": "zh"}).json
    assert (found["answered"], found["hits"][0]["id"]) == (True, "cuda-out-of-memory")
    assert found["hits"][-1]["kind"] == "report"
    assert client.get("/api/v1/search").json == {"answered": False, "hits": []}
    assert client.get("/api/v1/search?q=x&lang=fr").status_code == 400


def test_a_causes_page_gives_conditions_and_windows_commands(client):
    page = client.get("/causes/download-failed").text
    assert "This applies if the download was CUTLASS." in page
    assert "$env:use_cutlass" in page


def test_counts_agree_and_every_report_is_on_some_page(client):
    add_rule("gadget")
    added = {f"/reports/{thread(('a', failure('gadget broke')))}" for _ in range(35)}
    listing = client.get("/causes").text
    for cause in ("gadget-broke", "broadcast-mismatch"):
        count = int(re.search(rf'"id">{cause}</span>\s*<span>(\d+) reports', listing)[1])
        assert f'<span class="count">{count}</span>' in client.get(f"/causes/{cause}").text
    first = client.get("/causes/gadget-broke")
    second = client.get(re.search(r'rel="next" href="([^"#]+)', first.text)[1])
    assert sorted(links(first, "reports") + links(second, "reports")) == sorted(added)
    assert 'rel="next"' not in second.text
    assert links(client.get(f"/causes/gadget-broke?page={'9' * 30}"), "reports") == links(second, "reports")
    assert links(client.get("/causes/gadget-broke?page=x"), "reports") == links(first, "reports")
