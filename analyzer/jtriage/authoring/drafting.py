"""Drafts a rule, with its examples, from a log."""

import re
from pathlib import Path

import tomli_w

from jtriage.intake.redaction import redact
from jtriage.model.errors import JtriageError
from jtriage.model.events import Frame, Signal, Traceback
from jtriage.model.language import Text
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Report
from jtriage.pipeline import observe
from jtriage.rules.rule_files import check_id

LONGEST_PHRASE = 100
LINES_PER_EVENT = 16
LONGEST_LINE = 600
# What differs between two people's logs of one failure: paths, quoted names, addresses and numbers.
_INCIDENTAL = re.compile(
    r"(?P<any>\S*[/\\]\S*|'[^' ]*'|\"[^\" ]*\"|\b0x[0-9a-f]+|\[[-\d, ]*\])|(?<![A-Za-z_\d])\d+"
)
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")
#: What a draft says where its author must write. `rules check` refuses each.
PLACEHOLDERS = {
    "title": Text("What went wrong, in a few words", "用几个字说明出了什么问题"),
    "explanation": Text("Why it happens.", "说明为什么会这样。"),
    "remedy": Text("What to do.", "说明应该怎么做。"),
}
PLACEHOLDER_LOG = "RuntimeError: some other failure"
_NO_FAILURE = Text("the log shows no failure to draft a rule from", "日志里没有报错，无法据此起草规则")
_EXISTS = Text("{path} exists already, and was left as it is", "{path} 已经存在，没有改动它")
_COMMENTS = {
    "opening": Text(
        "A draft. Write the texts, check the pattern, then run:",
        "这是草稿。请写好文字，检查正则表达式，然后运行：",
    ),
    "faults": Text("code, setup, jittor or other", "code（代码写法）、setup（环境）、jittor 或 other"),
    "confidences": Text(
        "likely or certain, once the pattern leaves no other cause",
        "正则表达式能排除其他原因之后，再改成 likely 或 certain",
    ),
    "near_miss_hint": Text(
        "Replace this with a log that looks alike but has another cause.",
        "请换成一份看起来相似、但原因不同的日志。",
    ),
}
TEMPLATE = """\
# {opening} jtriage rules check {cause}
fault = "code"  # {faults}
title.en = "{title.en}"
title.zh = "{title.zh}"
explanation.en = "{explanation.en}"
explanation.zh = "{explanation.zh}"

[[match]]
confidence = "possible"  # {confidences}
{match}
[[remedy]]
text.en = "{remedy.en}"
text.zh = "{remedy.zh}"
kind = "fix"
basis = "untested"

[[example]]
{example}
[[example]]  # {near_miss_hint}
fires = false
log = "{near_miss}"
"""


def draft_rule(cause: str, report: Report) -> str:
    """A valid rule for the first failure that nothing explains, or else for the first failure."""
    check_id(cause)
    explained = {
        each for finding in report.findings if finding.basis == "rule" for each in finding.fingerprints
    }
    failures = [(failure, run) for run in report.runs for failure in run.failures]
    if not failures:
        raise JtriageError(_NO_FAILURE)
    failure, run = min(failures, key=lambda pair: (pair[0].cut, pair[0].fingerprint in explained))
    excerpt = redact(_excerpt(failure, run))
    # The pattern comes from the redacted excerpt, so it holds no personal detail and fires on its example.
    shown = [each for parsed in observe(excerpt).runs for each in parsed.failures]
    failure = next(
        (each for each in shown if each.fingerprint == failure.fingerprint), (shown or [failure])[0]
    )
    example = tomli_w.dumps({"log": excerpt + "\n"}, multiline_strings=True)
    match = _as_toml(_match(failure))
    if raised := _raised(failure):
        match += f"\n[[match.with]]\nsame_failure = true\n{_as_toml(raised)}"
    comments = {name: text.say(report.lang) for name, text in _COMMENTS.items()}
    return TEMPLATE.format(
        cause=cause, match=match, example=example, near_miss=PLACEHOLDER_LOG, **PLACEHOLDERS, **comments
    )


def save_draft(cause: str, draft: str) -> Path:
    from jtriage.kb import own_rules, rule_folder
    from jtriage.store.file import StoreError

    if present := rule_folder.files().get(cause):
        raise JtriageError(_EXISTS.filled(path=present))
    try:
        return own_rules.save(cause, draft, rule_folder.NO_FILE, is_draft=True)
    except StoreError:  # a rule needs no database; only its entry in the history does
        rule_folder.put(cause, rule_folder.RuleFile(cause, f"{cause}.toml", draft))
        return rule_folder.files()[cause]


def _excerpt(failure: Failure, run: Run) -> str:
    wanted = {failure.line}
    for event in failure.events[:LINES_PER_EVENT]:
        first, last = event.lines
        start = first if isinstance(event, Signal) else max(first, min(event.line, last) - LINES_PER_EVENT)
        wanted.update(range(start, min(last, start + 2 * LINES_PER_EVENT) + 1))
    return "\n".join(
        line.text[:LONGEST_LINE] for line in run.text if line.number in wanted and line.text.strip()
    )


def _match(failure: Failure) -> dict[str, str]:
    """A bare AssertionError or a crash says nothing by itself, so its innermost frame is matched."""
    for event in failure.events:
        if isinstance(event, Traceback) and not event.message and event.frames and event.frames[-1].code:
            return {"event": "traceback", "last_code": _pattern(event.frames[-1].code)}
        if isinstance(event, Signal) and (frame := next(filter(_is_telling, event.frames), None)):
            return {"event": "signal", "frames": _pattern(frame.function)}
    return {"event": "failure", "message": _pattern(redact(failure.message))}


def _raised(failure: Failure) -> dict[str, str]:
    """The type of a Python exception and the function that raised it, since any code may use its words."""
    tracebacks = [event for event in failure.events if isinstance(event, Traceback)]
    own = next((each for each in tracebacks if each.lines[0] <= failure.line <= each.lines[1]), None)
    if failure.phase != "exception" or not (own and own.exception):
        return {}
    test = {"event": "traceback", "exception": f"^{_escaped(own.exception)}$"}
    # A frame of the user's that only made a bad call is another one in each program.
    if own.frames and ((last := own.frames[-1]).owner != "user" or re.match(r"(raise|assert)\b", last.code)):
        parts = re.split(r"[/\\]", last.file)[-1 if last.owner == "user" else -2 :]
        test["last_file"] = f"(^|/){_escaped('/'.join(parts))}$"
        test["last_function"] = f"^{_escaped(last.function)}$"
    return test


def _escaped(words: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", words)


def _is_telling(frame: Frame) -> bool:
    return "jittor" in frame.function and not re.search("print_trace|segfault_sigaction", frame.function)


def _pattern(message: str) -> str:
    words = " ".join(message.split())
    if len(words) > LONGEST_PHRASE:
        words = words[:LONGEST_PHRASE].rpartition(" ")[0] or words[:LONGEST_PHRASE]
    parts, position = [], 0
    for found in _INCIDENTAL.finditer(words):
        parts += [_escaped(words[position : found.start()]), ".+?" if found["any"] else r"\d+"]
        position = found.end()
    return "".join([*parts, _escaped(words[position:])])


def _as_toml(match: dict[str, str]) -> str:
    """Patterns read better in literal strings, where those can hold them."""
    return "".join(
        f"{key} = '{value}'\n"
        if "\\" in value and "'" not in value and value.isprintable()
        else tomli_w.dumps({key: value})
        for key, value in match.items()
    )
