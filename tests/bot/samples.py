import re
from datetime import UTC, datetime

from tests.kb.samples import failure

BOT = "triage-bot"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
GADGET, WIDGET, GIZMO = (failure(f"{word} broke") for word in ("gadget", "widget", "gizmo"))
#: A failure whose reason was left out.
FRAGMENT = (
    "Traceback (most recent call last):\n"
    '  File "train.py", line 3, in <module>\n'
    "    main()\n"
    "RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.sync)).\n"
)


def replies(discourse, topic=None):
    return [
        post
        for post in discourse.posts.values()
        if post["username"] == BOT and topic in (None, post["topic_id"])
    ]


def texts(discourse, topic=None):
    return [post["raw"] for post in replies(discourse, topic)]


def said(discourse, topic=None):
    """Each reply as the number of the post that it answers, and its cause or else its kind."""
    return [(post["reply_to_post_number"], subject(post["raw"])) for post in replies(discourse, topic)]


def subject(text):
    if causes := re.findall(r"`([\w-]+)`", text.rpartition("<small>")[2]):
        return causes[0]
    return "retraction" if "withdr" in text or "撤回" in text else "request"
