"""SIGKILLs at many moments. `pytest -s` prints the counts."""

import json
import random
from collections import Counter

from jtriage.kb.reports import get_report
from tests.gitea.crowd import ROUNDS, Crowd, tell
from tests.gitea.project import SHAPE, answers
from tests.gitea.relay import Kill
from tests.kb.samples import own_reports


def kills_of_a_bot(chance):
    return [
        Kill("after", "GET", chance.randint(1, 4), chance.uniform(0, 0.02)),
        Kill("unheard", "POST"),
        Kill("before", "POST", chance.randint(1, 2)),
        Kill("after", "POST", 1, chance.uniform(0, 0.01)),
        Kill("unheard", "GET", chance.randint(1, 8)),
        Kill("unheard", "POST", 2),
    ]


def test_the_bot_loses_and_doubles_nothing(project, relay, bot):
    crowd = Crowd(project)
    for _ in range(ROUNDS):
        for kill in kills_of_a_bot(crowd.chance):
            crowd.ask()
            crowd.ask()
            bot(kill=kill)
        crowd.ask_and_edit(bot)
        bot(kill=Kill("before", "PATCH"))
        bot(kill=Kill("unheard", "PATCH"))
    bot()
    tell(f"The bot, {crowd.owed.total()} replies", crowd.issues, relay, *crowd.lost_and_doubled())
    assert crowd.lost_and_doubled() == (0, 0)
    assert relay.kills["unheard POST"] == 2 * ROUNDS
    assert relay.kills.total() >= 7 * ROUNDS  # a timed kill can come too late
    assert len(own_reports()) == crowd.issues


def test_a_bot_that_cannot_see_its_reply_doubles_it(community, project, relay, bot):
    """The control: these kills do cause a double, and the count does show it."""

    def hide_replies(request, response):
        if request.method != "GET" or not request.path.endswith("/comments"):
            return response
        others = [one for one in json.loads(response.body) if one["user"]["login"] != community.bot]
        return response._replace(body=others)

    crowd, relay.on_answer = Crowd(project), hide_replies
    crowd.ask()
    bot(kill=Kill("unheard", "POST"))
    bot()
    assert crowd.lost_and_doubled() == (0, 1)


def test_a_reply_that_lands_after_the_next_bot_has_looked_is_not_doubled(project, relay, bot, monkeypatch):
    monkeypatch.setenv("JTRIAGE_BOT_SETTLE_SECONDS", "3600")
    issue = project.open(SHAPE)
    bot(kill=Kill("before", "POST"))
    under_way = relay.writes()

    def land(request, response):
        if request.path.endswith(f"/issues/{issue}/comments") and under_way:
            relay.forward(under_way.pop())
        return response

    relay.on_answer = land
    bot()
    assert (project.replies(), len(relay.writes())) == (answers((issue, SHAPE)), 1)


def test_an_import_loses_and_doubles_nothing(project, relay, importer):
    chance, written = random.Random(16), Counter()
    for _ in range(ROUNDS):
        for _ in range(55):  # more than a page
            issue = project.open(body := f"Question {chance.random()}")
            texts = [f"Comment {chance.random()}" for _ in range(chance.choice([0, 0, 1, 2]))]
            for text in texts:
                project.comment(issue, text)
            written[issue, body, *texts] += 1
        for moment in ("after", "unheard", "after", "after"):
            importer(kill=Kill(moment, "GET", chance.randint(2, 6), chance.uniform(0, 0.03)))
    importer()
    stored = Counter(
        (int(report.url.rpartition("/")[2]), *(post.text for post in get_report(report.id).posts))
        for report in own_reports()
    )
    tell("The import", len(written), relay, (written - stored).total(), (stored - written).total())
    assert stored == written
    assert relay.kills.total() >= 3 * ROUNDS
