import re
from datetime import UTC, datetime, timedelta

import pytest

from jtriage import intake, pipeline
from jtriage.intake import pictures
from jtriage.intake.redaction import redact
from jtriage.kb.queue import queue
from jtriage.kb.shares import create_share, open_share
from jtriage_web.incoming.copies import masked_copy, read_copy
from jtriage_web.upkeep import upkeep_of
from tests.kb.samples import failure, stored_bytes
from tests.web.fixtures import break_store, example, field, long_log, post, submit


def share(client, log):
    """The previewed text and the link, by way of the pages."""
    carried = field(post(client, "/scan", log=log), "carried")
    previewed = field(post(client, "/share/preview", carried=carried), "log")
    return previewed, submit(client, "/share", log=previewed.replace("\n", "\r\n")).location


def delete_key(page):
    return re.findall(r'id="delete-key">.*?<code>(.*?)</code>', page.text, re.DOTALL)


def test_what_is_previewed_is_what_is_stored_and_reported_on(client):
    previewed, link = share(client, failure("cannot reach zhangsan@example.org"))
    assert client.get(f"{link}/raw").text == previewed
    assert "cannot reach user@example.com" in client.get(link).text
    assert b"zhangsan" not in stored_bytes() + client.get(link).data


def test_a_copy_of_a_real_log_has_the_same_answer_and_needs_no_more_masking(real_logs):
    def answer(paste):
        report = pipeline.diagnose(pipeline.observe(paste), pipeline.Options())
        return report.status, report.headline and (
            report.headline.cause,
            report.headline.evidence[:1] and report.headline.evidence[0].line,
        )

    for name, log in list(real_logs.items())[::-3]:
        paste = intake.read(log)
        copy = masked_copy(paste)
        assert redact(copy) == copy, name
        assert answer(read_copy(copy)) == answer(paste), name


def test_the_share_of_a_huge_log_keeps_its_failure_at_its_line(client):
    log, line = long_log(10)
    previewed, link = share(client, log)
    assert len(previewed) < 100_000
    assert f'id="L{line}" class="line deciding"' in client.get(link).text


def wrapped(log):
    return "".join(f"{line[at : at + 80]}\n" for line in log.splitlines() for at in range(0, len(line), 80))


@pytest.mark.parametrize(
    "damage", [wrapped, lambda log: log.replace("\n", "\n\n"), lambda log: log.replace("\n", " ")]
)
def test_a_copy_keeps_the_line_numbers_and_the_fingerprint(damage):
    paste = intake.read(damage(example()))
    copy = masked_copy(paste)
    assert "these were lines" in copy
    (before,), (after,) = (
        pipeline.diagnose(pipeline.observe(each), pipeline.Options()).failures
        for each in (paste, read_copy(copy))
    )
    assert (after.line, after.fingerprint) == (before.line, before.fingerprint)
    assert pipeline.analyze(copy).failures[0].fingerprint == before.fingerprint  # as the queue reads it


@pytest.mark.parametrize("spans", ["5-6", "1-999999999", "9 8 7", "-"])
def test_numbers_that_do_not_fit_an_edited_copy_are_ignored(spans):
    (lines,) = read_copy(f"a\nb\nc\n\n[jtriage: these were lines {spans}]\n").segments
    assert [line.number for line in lines if line.text] == [1, 2, 3]


def test_a_copy_of_a_picture_is_still_doubted():
    report = pipeline.diagnose(
        pipeline.observe(read_copy(masked_copy(pictures.mark(intake.read(example()))))), pipeline.Options()
    )
    assert (report.headline.confidence, report.notices[0].id) == ("likely", "from-picture")


def test_the_key_is_shown_to_its_maker_alone_and_deletes_from_any_browser(client):
    _, link = share(client, failure("quuxword"))
    (key,) = delete_key(client.get(link))
    other = client.application.test_client()
    assert key not in other.get(link).text
    assert submit(other, f"{link}/delete", key="guess").status_code == 403
    assert submit(other, f"{link}/delete").status_code == 403
    assert submit(other, f"{link}/delete", key=key).status_code == 303
    assert other.get(link).status_code == other.get(f"{link}/raw").status_code == 404
    assert b"quuxword" not in stored_bytes()


def test_a_labelled_share_leaves_nothing_in_any_file(maintainer):
    _, link = share(maintainer, failure("quuxword"))
    submit(maintainer, "/maintainer/correct", case=open_share(link[3:]).case, right_cause="disk-full")
    upkeep_of(maintainer.application).wait()
    assert submit(maintainer, f"{link}/delete").status_code == 303
    assert b"quuxword" not in stored_bytes()
    assert pipeline.analyze(failure("quuxword")).headline.cause == "disk-full"


def test_a_share_is_kept_from_caches_indexes_and_other_sites(client):
    _, link = share(client, failure("quuxword"))
    for path in (link, f"{link}/raw"):
        headers = client.get(path).headers
        assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")
        assert "noindex" in headers["X-Robots-Tag"]
    assert "/reports/" not in client.get("/search?q=quuxword").text
    assert client.get(f"/reports/{open_share(link[3:]).case}").status_code == 404


def test_a_share_lasts_as_long_as_is_set_and_is_erased_unvisited(make_app):
    app = make_app(share_days="7")
    _, link = share(app.test_client(), example())
    assert round((open_share(link[3:]).expires - datetime.now(UTC)) / timedelta(days=1)) == 7
    create_share("quuxword", timedelta(0))
    assert b"quuxword" in stored_bytes()
    upkeep_of(app).start()
    upkeep_of(app).wait()
    assert b"quuxword" not in stored_bytes()


def test_a_fix_that_failed_reaches_the_queue(client):
    _, link = share(client, example())
    assert (
        submit(client, f"{link}/feedback", cause="matmul-shape-mismatch", helped="perhaps").status_code == 400
    )
    assert submit(client, f"{link}/feedback", cause="no-such-cause", helped="no").status_code == 400
    submit(client, f"{link}/feedback", cause="matmul-shape-mismatch", helped="no")
    assert [row.cause for row in queue().disputed] == ["matmul-shape-mismatch"]


def test_an_expired_page_stores_nothing_and_can_be_sent_again(client):
    refused = post(client, "/share", log="quuxword\n", csrf_token="stale")
    assert (refused.status_code, b"quuxword" in stored_bytes()) == (400, False)
    again = post(client, "/share", log=field(refused, "log"), csrf_token=field(refused, "csrf_token"))
    assert client.get(f"{again.location}/raw").text == "quuxword\n"


def test_a_broken_database_refuses_the_share_and_keeps_its_text(client, home):
    break_store(home)
    refused = submit(client, "/share", log=example())
    assert (refused.status_code, field(refused, "log")) == (503, example())
    assert str(home) not in refused.text
    page = post(client, "/scan", log=example())
    assert "matmul-shape-mismatch" in page.text
    assert str(home) not in page.text
