"""A run as rules see it: events, frames, failures and lines, each as a table of tidy fields."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from jtriage.catalogue.native_code import crashed_library, shipped_kernel
from jtriage.model.events import Check, Diagnostic, Event, Frame, MemoryTable, OpBlock, Signal, Traceback
from jtriage.model.observed import Failure, Line, Mention, Run, Stance
from jtriage.model.ops import Operand, largest_operand
from jtriage.model.text import compiled, contains_any
from jtriage.rules.prefilter import PhraseBook, fits

TEXT_FIELDS: Mapping[str, tuple[str, ...]] = {
    "record": ("level", "file", "message"),
    "command": ("tool", "sources", "flags", "defines", "libraries"),
    "diagnostic": ("tool", "severity", "code", "file", "message", "detail", "shipped_in"),
    "traceback": (
        "exception",
        "message",
        "binding",
        "test",
        "frames",
        "last_file",
        "last_function",
        "last_code",
        "last_owner",
    ),
    "frame": ("file", "function", "code", "statement", "owner"),
    "op": ("phase", "ops", "inputs", "outputs", "jit_file"),
    "check": ("condition", "message", "file"),
    "gpu-error": ("library", "name", "call"),
    "signal": ("address", "frames", "message", "reporter", "why", "library"),
    "memory": ("total", "held", "others", "request"),
    "mismatch": ("test", "message"),
    "loss": ("name", "value", "step", "at", "previous", "lowest"),
    "failure": ("phase", "message"),
    "line": ("text",),
    "environment": (),
}
NUMBER_FIELDS: Mapping[str, tuple[str, ...]] = {
    "record": ("source_line",),
    "command": ("archs", "status", "exit_code", "signal"),
    "diagnostic": ("source_line",),
    "op": ("elements",),
    "gpu-error": ("code",),
    "memory": ("held_share", "others_share", "request_share", "held_vars", "live_ops", "ops_per_var"),
    "signal": ("number",),
    "mismatch": ("mismatched", "total", "max_abs", "max_rel", "rtol", "atol"),
}
FLAG_FIELDS: Mapping[str, tuple[str, ...]] = {
    "command": ("whole",),
    "frame": ("last",),
    "failure": ("cut",),
    "memory": ("broken",),
    "loss": ("grew", "from_start", "recovered"),
}
PATH_FIELDS = frozenset({"file", "last_file", "frames", "sources"})
#: A longer field keeps its head and its tail: commands run to pages, and end with what was missing.
LONGEST_FIELD = 16_000

#: Apart, since a pattern that starts with plain letters is found far sooner.
_NOT_FINITE = (r"nan(?![a-z_])", r"inf(?:inity)?(?![a-z_])")
#: What a message that is quoted alone may have been raised as.
_USUAL_EXCEPTIONS = (
    *("RuntimeError", "AssertionError", "AttributeError", "TypeError", "ValueError", "IndexError"),
    *("ImportError", "ModuleNotFoundError", "OSError", "NotImplementedError"),
)


class Clue(Struct, frozen=True):
    fields: dict[str, Any]
    line: int
    span: tuple[int, int]
    failure: Failure | None
    #: Set where a person quotes the words, and no program printed them here.
    stance: Stance | None = None
    #: Only a message was quoted, and the kind of event and its other fields are guesses.
    guessed: bool = False


def tidy(text: str) -> str:
    if len(text) > LONGEST_FIELD:
        text = f"{text[: LONGEST_FIELD // 2]} {text[-LONGEST_FIELD // 2 :]}"
    if not text.isascii():
        text = text.replace("‘", "'").replace("’", "'").replace("“", '"').replace("”", '"')
    return " ".join(text.split())


def _written(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Frame):
        return f"{value.file}:{value.function} {value.code}"
    if isinstance(value, Operand):
        return f"{value.dtype}[{','.join(map(str, value.shape))}]"
    if isinstance(value, tuple):
        return " ".join(map(_written, value))
    return "" if value is None else str(value)


def _fields(kind: str, source: object, **derived: Any) -> dict[str, Any]:
    fields = {}
    for name in TEXT_FIELDS[kind]:
        text = tidy(_written(derived[name] if name in derived else getattr(source, name)))
        fields[name] = text.replace("\\", "/") if name in PATH_FIELDS else text
    for name in NUMBER_FIELDS.get(kind, ()) + FLAG_FIELDS.get(kind, ()):
        fields[name] = derived[name] if name in derived else getattr(source, name)
    return fields


def _worked_out(event: Event) -> dict[str, Any]:
    if isinstance(event, OpBlock):
        return {"elements": largest_operand(event.inputs + event.outputs)}
    if isinstance(event, Signal):
        return {"library": crashed_library(event.frames)}
    if isinstance(event, Diagnostic):
        in_code_op = event.severity == "error" and "code_" in (event.file or "")
        return {"shipped_in": shipped_kernel(event.detail) if in_code_op else ""}
    return {}


class Clues:
    def __init__(self, run: Run, phrase_book: PhraseBook) -> None:
        self.run = run
        self._numbers = [line.number for line in run.text]
        self._owners = {event: failure for failure in run.failures or run.passed for event in failure.events}
        self._spoken = {mention.line.number for mention in run.mentions}
        # What the program got over has no bearing on what stopped it later.
        past = run.survived if run.failures else frozenset()
        self.by_kind = defaultdict(list, line=[clue for clue in self._of_lines() if clue.line not in past])
        self.by_kind["environment"].append(Clue({}, 0, (0, 0), None))
        for failure in run.failures or run.passed:
            fields = _fields("failure", failure)
            stance = self._stance_at(failure.line)
            self.by_kind["failure"].append(Clue(fields, failure.line, (failure.line,) * 2, failure, stance))
            if "memory" in failure.message.lower() or "ALLOC" in failure.message:
                self._add_memory_use(failure)
        for event in run.events:
            if event.line not in past and not isinstance(event, MemoryTable):
                self._add_event(event, self._stance_at(event.line))
        # Beside a failure that gives its reason, a sentence is too weak to name another.
        if all(failure.cut or failure.line in self._spoken for failure in run.failures or run.passed):
            for mention in run.mentions:
                self._add_mention(mention)
        self._add_loss_course()
        self._phrase_book = phrase_book
        self._texts = {
            kind: ["\n".join(map(clue.fields.__getitem__, TEXT_FIELDS[kind])).lower() for clue in clues]
            for kind, clues in self.by_kind.items()
        }
        self.phrases = {kind: phrase_book.locate(texts) for kind, texts in self._texts.items()}

    def worth_testing(self, kind: str, patterns: Iterable[str]) -> list[Clue]:
        """The clues of this kind that hold a phrase of every pattern."""
        clues, found = self.by_kind.get(kind, []), self.phrases.get(kind, {})
        places: set[int] | None = None
        for pattern in patterns:
            if phrases := self._phrase_book.by_pattern[pattern]:
                holding = {place for phrase in phrases if phrase in found for place in found[phrase]}
                places = holding if places is None else places & holding
                # Compiling a pattern costs far more than this; searching with it does not.
                outline = self._phrase_book.outline(pattern)
                if not any(fits(outline, self._texts[kind][place]) for place in places):
                    return []
        return clues if places is None else [clues[place] for place in sorted(places)]

    def lines_in(self, span: tuple[int, int]) -> tuple[Line, ...]:
        return self.run.text[bisect_left(self._numbers, span[0]) : bisect_right(self._numbers, span[1])]

    def _add_memory_use(self, failure: Failure) -> None:
        from jtriage.rules.memory_use import memory_use

        table, use = memory_use(self.run, failure)
        line = table.line if table else failure.line
        self.by_kind["memory"].append(Clue(_fields("memory", None, **use), line, (line, line), failure))

    def _add_loss_course(self) -> None:
        printed = [clue for clue in self.by_kind["line"] if not clue.stance]
        text = "\n".join(clue.fields["text"] for clue in printed).lower()
        if not (
            contains_any(text, "loss", "损失") and any(compiled(each).search(text) for each in _NOT_FINITE)
        ):
            return
        from jtriage.rules.loss_course import course_of

        if course := course_of([(clue.line, clue.fields["text"]) for clue in printed]):
            clue = next(each for each in printed if each.line == course.line)
            self.by_kind["loss"].append(Clue(course.fields, clue.line, clue.span, clue.failure))

    def _stance_at(self, number: int) -> Stance | None:
        """The lines of a flattened paste share a number, and most are a program's."""
        return "reported" if number in self._spoken and len(self.lines_in((number, number))) == 1 else None

    def _add_mention(self, mention: Mention) -> None:
        if mention.stance == "denied":
            return
        for event in mention.events:
            if not isinstance(event, MemoryTable):
                self._add_event(event, mention.stance)
        line = mention.line.number
        place: dict[str, Any] = {"lines": (line, mention.line.last), "line": line}
        for text in () if mention.events or mention.stance == "supposed" else mention.quotations:
            guesses = (
                Check(**place, condition=text, message=text),
                Diagnostic(**place, tool="", severity="error", message=text),
                *(Traceback(**place, exception=name, message=text) for name in _USUAL_EXCEPTIONS),
            )
            for guess in guesses:
                self._add_event(guess, mention.stance, guessed=True)

    def _add_event(self, event: Event, stance: Stance | None, *, guessed: bool = False) -> None:
        failure = self._owners.get(event)
        derived = _worked_out(event)
        if isinstance(event, Traceback):
            last = event.frames[-1] if event.frames else Frame("", None, "", "", 0)
            derived = {"last_file": last.file, "last_function": last.function, "last_code": last.code}
            derived["last_owner"] = last.owner if event.frames else ""
        fields = _fields(event.kind, event, **derived)
        self.by_kind[event.kind].append(Clue(fields, event.line, event.lines, failure, stance, guessed))
        if isinstance(event, Traceback | Signal):
            innermost = len(event.frames) - 1 if isinstance(event, Traceback) else 0
            for place, frame in enumerate(event.frames):
                fields = _fields("frame", frame, last=place == innermost)
                self.by_kind["frame"].append(Clue(fields, frame.line, (frame.line, frame.line), failure))

    def _of_lines(self) -> Iterator[Clue]:
        owners: dict[int, Failure] = {}
        numbers = list(dict.fromkeys(self._numbers))  # the lines of a flattened paste all have the same one
        for failure in reversed(self.run.failures or self.run.passed):
            for first, last in {event.lines for event in failure.events} | {(failure.line, failure.line)}:
                covered = numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]
                owners.update(dict.fromkeys(covered, failure))
        passed_over = self.run.source | {mention.line for mention in self.run.mentions}
        for line in self.run.text:
            if line not in passed_over and (tidied := tidy(line.text)):
                yield Clue({"text": tidied}, line.number, (line.number, line.last), owners.get(line.number))
        for (number, _, last), text, stance, quotations, _ in self.run.mentions:
            said = {"reported": (text, *quotations), "supposed": (text,), "denied": ()}[stance]
            for words in dict.fromkeys(said):
                yield Clue({"text": tidy(words)}, number, (number, last), owners.get(number), stance)
