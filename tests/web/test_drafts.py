import pytest

from jtriage.bot import drafts
from jtriage.store import rows
from jtriage.store.database import writing
from tests.web.fixtures import field, maintainer, make_app, post, submit  # noqa: F401

APPROVE, REJECT = (f"/maintainer/drafts/0123456789ab/{action}" for action in ("approve", "reject"))


@pytest.fixture(autouse=True)
def draft(home):
    place = ("https://forum.example", 1, 1, "https://forum.example/t/1/1")
    row = rows.ReplyRow(
        "0123456789ab",
        *place,
        "author",
        "forum-1",
        rows.timestamp(),
        causes="some-cause",
        text="<script>x</script>",
        gist="first",
    )
    with writing() as db:
        rows.save(db, row)


def state():
    (reply,) = drafts.replies()
    return reply.state, reply.approved


def test_a_draft_is_read_approved_and_rejected(maintainer):  # noqa: F811
    page = maintainer.get("/maintainer")
    assert "&lt;script&gt;x" in page.text
    assert submit(maintainer, APPROVE, gist="an earlier one").status_code == 409
    assert state() == ("draft", False)
    assert submit(maintainer, APPROVE, gist=field(page, "gist")).status_code == 303
    assert state() == ("draft", True)
    assert submit(maintainer, REJECT).status_code == 303
    assert state() == ("rejected", False)
    assert "some-cause" not in maintainer.get("/maintainer").text
    assert submit(maintainer, "/maintainer/drafts/absent/reject").status_code == 404


def test_it_takes_the_token_and_the_form(maintainer):  # noqa: F811
    assert post(maintainer, APPROVE, gist="first").status_code == 400
    submit(maintainer.application.test_client(), APPROVE, gist="first")
    assert state() == ("draft", False)


def test_a_judged_draft_is_reopened_until_the_bot_has_sent_it(maintainer):  # noqa: F811
    reopen = REJECT.replace("reject", "reopen")
    for judge, listed_at in ((REJECT, "/maintainer/decisions"), (APPROVE, "/maintainer")):
        submit(maintainer, judge, gist="first")
        assert reopen in maintainer.get(listed_at).text
        submit(maintainer, reopen)
        assert state() == ("draft", False)
    submit(maintainer, "/maintainer/history/4/undo")
    assert state() == ("draft", True)
    with writing() as db:
        rows.save(db, rows.select(db, rows.ReplyRow)[0]._replace(state="sent", approved=False))
    assert "the bot has sent" in submit(maintainer, "/maintainer/history/3/undo").text
    assert (submit(maintainer, reopen).status_code, state()) == (409, ("sent", False))
