import re

import pytest

from jtriage.rules import load_rulebook
from jtriage.similar.corpus import load_corpus
from jtriage_web.display.filters import prose, web_url
from tests.kb.samples import failure, thread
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
        assert f"{row['version']}</th><td>sm_{row['min_arch']} – sm_{row['max_arch']}" in page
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
