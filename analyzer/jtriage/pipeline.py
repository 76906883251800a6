"""The stages in order: intake, parsing, diagnosis, knowledge, rerun, conclusion."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import BinaryIO

from jtriage import intake, parsing, similar
from jtriage.conclusion import asking, findings, status, weighing
from jtriage.model.errors import InputError
from jtriage.model.language import LANGUAGES, Lang, language_of
from jtriage.model.observed import Paste, Remark, Run
from jtriage.model.report import Notice, Report
from jtriage.rerun.results import Judgement
from jtriage.rules import Rulebook, load_rulebook, match_rules
from jtriage.rules.records import Candidate
from jtriage.store.labels import labels_for

Log = str | bytes | Path | BinaryIO


def analyze(log: Log, *, lang: str | None = None) -> Report:
    """Diagnose a log, given as text, bytes, a `Path` or a binary file. A `str` is never a file name.

    `lang` is "en" or "zh", by default the locale's. Raises `InputError` if the log cannot be read.
    """
    if lang is not None and not (isinstance(lang, str) and lang.lower().startswith(LANGUAGES)):
        raise ValueError(f'lang is "en" or "zh", not {lang!r}')
    source = str(log) if isinstance(log, Path) else None
    try:
        paste = intake.read(log)
    except InputError as error:
        raise (error.about(source) if source else error) from None
    return analyze_paste(paste, lang=lang, source=source)


def analyze_paste(paste: Paste, *, lang: str | None = None, source: str | None = None) -> Report:
    runs = parsing.parse(paste)
    return diagnose(runs, lang=lang, source=source, remarks=paste.remarks, from_picture=paste.from_picture)


def parse_log(log: Log) -> tuple[Run, ...]:
    return parsing.parse(intake.read(log))


def diagnose(
    runs: Sequence[Run],
    *,
    lang: str | None = None,
    source: str | None = None,
    remarks: Sequence[Remark] = (),
    from_picture: bool = False,
    use_rules: bool = True,
    use_labels: bool = True,
    exclude: Collection[str] = (),
    rulebook: Rulebook | None = None,
    index: similar.Index | None = None,
) -> Report:
    """The report on parsed runs. `exclude` names past reports to leave out."""
    language, rulebook = language_of(lang), rulebook or load_rulebook()
    diagnosis = match_rules(runs, rulebook, use_rules=use_rules)
    logs = tuple(diagnosis.runs)
    candidates = weighing.select(diagnosis.candidates)
    remarks = [*remarks, *parsing.unread_remarks(runs), *diagnosis.remarks]

    if use_labels:
        labels, problems = labels_for([failure.fingerprint for run in logs for failure in run.failures])
        candidates = weighing.apply_labels(candidates, logs, labels, rulebook.resolve)
        remarks += problems
    if from_picture:
        candidates = weighing.at_most_likely(candidates)

    judged = {group[0].rule.id: _judge(group, logs, language) for group in weighing.by_cause(candidates)}
    groups = weighing.by_cause(findings.heed(each, judged[each.rule.id]) for each in candidates)

    causes = [group[0].rule.id for group in groups if group[0].severity == "error"]
    neighbours, problems = similar.find_similar(
        runs,
        lang=language,
        causes=causes or weighing.logged_warnings(groups, logs),
        exclude=exclude,
        index=index,
    )
    remarks += problems
    if not causes and (borrowed := weighing.borrow_cause(logs, neighbours, similar.CLOSE, rulebook.resolve)):
        groups = weighing.by_cause([*candidates, *borrowed])

    rules = rulebook.rules.values()
    found = tuple(
        findings.build_finding(
            group,
            judged.get(group[0].rule.id, Judgement(None)),
            diagnosis.facts[group[0].run],
            rules,
            language,
        )
        for group in groups
    )
    outcome = status.status_of(logs, found)
    headline = groups[0][0] if groups else None
    return Report(
        source=source,
        status=outcome,
        runs=logs,
        findings=found,
        failures=status.failure_entries(logs, found),
        ignore=status.lines_to_ignore(diagnosis.distractions, found, diagnosis.facts, language),
        similar=neighbours,
        ask=asking.choose_ask(outcome, headline, logs, diagnosis.facts, rulebook.questions, language),
        notices=tuple(dict.fromkeys(Notice(remark.id, remark.text.say(language)) for remark in remarks)),
        lang=language,
    )


def _judge(occurrences: Sequence[Candidate], runs: Sequence[Run], lang: Lang) -> Judgement:
    best = occurrences[0]
    if not (best.expects and best.failures):
        return Judgement(None)
    from jtriage.rerun.judging import rerun

    return rerun(best.failures[0], runs[best.run], best.expects, lang=lang)
