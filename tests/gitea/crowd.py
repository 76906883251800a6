"""People who keep asking. GITEA_TEST_ROUNDS makes the runs longer."""

import os
import random
from collections import Counter

from tests.gitea.project import BITWISE, SHAPE, WORKER, answers

ROUNDS = int(os.environ.get("GITEA_TEST_ROUNDS", "1"))
LOGS = (SHAPE, BITWISE, WORKER)


class Crowd:
    """Opens issues, and knows what the bot owes them."""

    def __init__(self, project):
        self.chance = random.Random(16)
        self.issues = 0
        self.owed = Counter()
        self._project = project

    def ask(self):
        """A log, and then perhaps another person with another log, the same log or none."""
        first, second = self.chance.choice(LOGS), self.chance.choice([*LOGS, "Any news?", None])
        issue = self._project.open(first)
        if second:
            self._project.comment(issue, second)
        self.issues += 1
        self.owed += answers(*((issue, log) for log in {first, second} & set(LOGS)))

    def ask_and_edit(self, bot):
        """Leaves a posted reply that needs an edit."""
        issue = self._project.open(SHAPE)
        bot()
        self._project.edit(issue, body=BITWISE)
        self.issues += 1
        self.owed += answers((issue, BITWISE))

    def lost_and_doubled(self):
        given = self._project.replies()
        return (self.owed - given).total(), (given - self.owed).total()


def tell(what, issues, relay, lost, doubled):
    print(
        f"\n{what}: {issues} issues, {relay.kills.total()} kills {dict(relay.kills)}, {lost} lost, {doubled} doubled"
    )
