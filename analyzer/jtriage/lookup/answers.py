"""The short answers of rules/answers/, a file each."""

from collections.abc import Mapping
from functools import cache
from typing import Literal

import msgspec

from jtriage.lookup.files import read_toml
from jtriage.model.language import Lang, Text
from jtriage.model.report import AnswerStep, NamedCause, ShortAnswer
from jtriage.paths import bundled
from jtriage.rules import Rulebook, templates

#: Where a trial's program runs. tools/answers says what each provides.
Place = Literal["jittor", "torch", "bare", "online"]


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: Text
    causes: tuple[str, ...] = ()
    python: str | None = None
    shell: str | None = None
    #: Programs that run the code or check the text's claims, in order.
    trial: Mapping[Place, str] = {}
    #: What the code is for, and its trial lacked.
    untried: Literal["gpu", "mpi"] | None = None

    @property
    def code(self) -> str | None:
        return self.python or self.shell


class Answer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: Text
    text: Text
    steps: tuple[Step, ...] = msgspec.field(name="step")


@cache
def load_answers() -> dict[str, Answer]:
    files = sorted((bundled("rules") / "answers").glob("*.toml"))
    return {file.stem: msgspec.convert({"id": file.stem, **read_toml(file)}, Answer) for file in files}


def worded(answer: Answer, rulebook: Rulebook, lang: Lang) -> ShortAnswer:
    steps = tuple(_worded_step(step, rulebook, lang) for step in answer.steps)
    return ShortAnswer(answer.id, answer.title.say(lang), answer.text.say(lang), steps)


def _worded_step(step: Step, rulebook: Rulebook, lang: Lang) -> AnswerStep:
    rules = filter(None, map(rulebook.resolve, step.causes))
    return AnswerStep(
        step.text.say(lang),
        step.code,
        None if not step.code else "verified" if step.trial and not step.untried else "untested",
        tuple(NamedCause(rule.id, templates.fill(rule.title.say(lang), {})) for rule in rules),
        "shell" if step.shell else "python",
    )
