"""Made-up failures, and rules for them, so that these tests do not depend on the bundled rules."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count

from jtriage import paths
from jtriage.forums.threads import Post, Thread
from jtriage.kb.derived import listings
from jtriage.kb.derived.catching_up import catch_up
from jtriage.kb.saving import save_thread
from jtriage.similar.corpus import merged
from jtriage.store.database import reading
from jtriage.store.file import StoreError

RULE = """
fault = "{fault}"
{affects}
title = {{ en = "The {word} broke", zh = "{word} 坏了" }}
explanation = {{ en = "It broke.", zh = "坏了。" }}
[[match]]
confidence = "certain"
event = "traceback"
message = "{word} broke"
[[remedy]]
text = {{ en = "Mend it.", zh = "修一下。" }}
kind = "fix"
basis = "untested"
[[example]]
log = "ValueError: {word} broke"
[[example]]
fires = false
log = "ValueError: nothing"
"""
_numbers = count(1)


def add_rule(word, fault="code", affects=None):
    """A rule with the id `<word>-broke`, for logs made by `failure("<word> broke")`."""
    paths.user_rules().mkdir(parents=True, exist_ok=True)
    text = RULE.format(word=word, fault=fault, affects=f'affects = "{affects}"' if affects else "")
    (paths.user_rules() / f"{word}-broke.toml").write_text(text, "utf-8")


def failure(message, release="1.3.8.5"):
    return (
        f"[i 0117 03:55:26.195831 60 compiler.py:956] Jittor({release}) src: /home/zhangsan/jittor\n"
        "Traceback (most recent call last):\n"
        '  File "/home/zhangsan/train.py", line 3, in <module>\n'
        "    main()\n"
        f"ValueError: {message}\n"
    )


def thread(*posts, state="open", days_ago=0, accepted=None):
    """Saves a topic of (author, text) posts, and returns its id."""
    number = next(_numbers)
    url, created = f"https://forum.example/t/{number}", datetime.now(UTC) - timedelta(days=days_ago)
    made = tuple(
        Post(n, number, n, author, text, f"{url}/{n}", created, accepted=n == accepted)
        for n, (author, text) in enumerate(posts, 1)
    )
    return save_thread(Thread("discourse", number, url, "Help", state, made)).id


def stored_bytes():
    return b"".join(path.read_bytes() for path in paths.home().rglob("*") if path.is_file())


def own_reports():
    """All that the user imported or labelled."""
    with suppress(StoreError):
        catch_up()
    with reading() as db:
        found = db.execute("SELECT content FROM listings ORDER BY id")
        return [listings.with_log(db, listings.decoded(content)) for (content,) in found]


def all_reports():
    return merged(own_reports())
