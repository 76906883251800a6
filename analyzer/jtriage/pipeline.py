"""The only pipeline: observe, match, weigh, word. Every command, the web app and the bot go through it."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, field
from msgspec.structs import replace

from jtriage import intake, parsing, similar
from jtriage.catalogue.tables import row
from jtriage.conclusion import asking, findings, labelling, status, weighing
from jtriage.model.errors import InputError
from jtriage.model.language import LANGUAGES, Lang, Text, language_of
from jtriage.model.observed import Observed, Paste, Remark, Run
from jtriage.model.report import Finding, Neighbour, Notice, Plan, PortedName, Report, ShortAnswer
from jtriage.parsing.authorship import typed_onto
from jtriage.porting.answers.settling import with_api_answers
from jtriage.rerun import Judgement, RerunEntry
from jtriage.rules import Diagnosis, Rulebook, load_rulebook, match_rules
from jtriage.rules.records import Candidate
from jtriage.store.labels import Label, labels_for

Log = str | bytes | Path | BinaryIO

UNCHECKED = "not-checked"
_COULD_NOT_TELL = Text("{subject} could not be checked: {why}", "{subject}：没能检查（{why}）")


class Options(Struct, frozen=True):
    lang: str | None = None
    use_rules: bool = True
    use_labels: bool = True
    #: In place of the stored labels, newest first.
    labels: Sequence[Label] | None = None
    #: A maintainer's corrections of this one answer: each wrong cause, and the right one.
    corrections: Mapping[str, str] = field(default_factory=dict)
    #: Past reports to leave out.
    exclude: Collection[str] = ()
    rulebook: Rulebook | None = None
    index: similar.Index | None = None
    #: Off, the rules' own matches answer where an error site would.
    use_sites: bool = True
    use_plans: bool = True
    #: Off, no past report is looked for, and none lends its cause.
    use_similar: bool = True
    #: Off, a text with no failure gets no short answer and no word on the names that it asks about.
    use_questions: bool = True
    #: From `live.surroundings`. With it, the report on a measured machine has a plan.
    surroundings: Mapping[str, str | bool] | None = None


class _Weighed(Struct, frozen=True):
    matched: Diagnosis
    #: The occurrences of each cause that stands, in the order of the report.
    causes: list[list[Candidate]]
    judgements: dict[str, Judgement]
    neighbours: tuple[Neighbour, ...]
    remarks: list[Remark]


def analyze(log: Log, *, lang: str | None = None) -> Report:
    """Diagnose a log, given as text, bytes, a `Path` or a binary file. A `str` is never a file name.

    `lang` is "en" or "zh", by default the locale's. Raises `InputError` if the log cannot be read.
    """
    if lang is not None and not (isinstance(lang, str) and lang.lower().startswith(LANGUAGES)):
        raise ValueError(f'lang is "en" or "zh", not {lang!r}')
    source = str(log) if isinstance(log, Path) else None
    try:
        observed = observe(log)
    except InputError as error:
        raise (error.about(source) if source else error) from None
    return diagnose(replace(observed, source=source), Options(lang))


def observe(log: Log | Paste, *, exit_status: int | None = None) -> Observed:
    """`exit_status` is that of the command whose whole output this is."""
    paste = log if isinstance(log, Paste) else intake.read(log)
    runs = parsing.parse(paste, exit_status)
    remarks = (*paste.remarks, *parsing.unread_remarks(runs), *parsing.survival_remarks(runs))
    return Observed(runs=runs, exit_status=exit_status, remarks=remarks, from_picture=paste.from_picture)


def diagnose(observed: Observed, options: Options) -> Report:
    lang, rulebook = language_of(options.lang), options.rulebook or load_rulebook()
    report = _word(observed, _weigh(observed, options, rulebook, lang), rulebook, lang, options.use_questions)
    if not options.use_plans:
        return report
    found, plan = _planned(report, options.surroundings, rulebook)
    return replace(report, findings=found, plan=plan)


def rerun_failures(observed: Observed, options: Options) -> list[RerunEntry]:
    """Every failure that involves an op, rerun with values, under the cause that `diagnose` gives it."""
    from jtriage.rerun.judging import rerun_all

    lang, rulebook = language_of(options.lang), options.rulebook or load_rulebook()
    weighed = _weigh(observed, options, rulebook, lang)
    return rerun_all(weighed.matched.runs, [each for cause in weighed.causes for each in cause], lang=lang)


def _weigh(observed: Observed, options: Options, rulebook: Rulebook, lang: Lang) -> _Weighed:
    everything = observed.measured_runs()
    matched = match_rules(everything, rulebook, use_rules=options.use_rules)
    runs, remarks = matched.runs, list(matched.remarks)

    standing = weighing.without_survived(matched.candidates, runs, succeeded=observed.exit_status == 0)
    candidates = weighing.doubting_others_errors(weighing.select(standing))
    if options.use_rules and observed.exit_status != 0:
        candidates = with_api_answers(candidates, runs, rulebook.resolve, observed.read_source)
    if options.use_rules and options.use_sites and any(run.failures for run in runs):
        from jtriage.sites.answers import with_sites

        candidates = with_sites(candidates, runs, rulebook.resolve)
    if options.use_rules and any(run.captures for run in runs):
        from jtriage.captured.answers import with_captures

        candidates, unread = with_captures(candidates, runs, rulebook.resolve)
        remarks += unread
    labels = options.labels
    if labels is None and options.use_labels:
        labels, problems = labels_for(labelling.fingerprints(runs))
        remarks += problems
    candidates, labelled = labelling.apply_labels(candidates, runs, labels or (), rulebook.resolve)
    candidates = labelling.apply_corrections(candidates, runs, options.corrections, rulebook.resolve)
    if observed.from_picture:
        candidates = weighing.at_most_likely(candidates)
    if observed.exit_status is not None:
        candidates = weighing.without_foreign_warnings(candidates, runs)

    judgements = {cause[0].rule.id: _judge(cause[0], runs, lang) for cause in weighing.by_cause(candidates)}
    for ruled in (*labelled, *options.corrections.values()):
        if ruled in judgements and judgements[ruled].contradicts:
            judgements[ruled] = Judgement(None)
    causes = weighing.by_cause(
        each._replace(confidence="possible") if judgements[each.rule.id].contradicts else each
        for each in candidates
    )

    if not options.use_similar:
        return _Weighed(matched, causes, judgements, (), remarks)
    errors = [cause[0].rule.id for cause in causes if cause[0].severity == "error"]
    similar.refresh_checkout_index(observe)
    neighbours, problems = similar.find_similar(
        everything,
        lang=lang,
        causes=errors or weighing.logged_warnings(causes, runs),
        exclude=options.exclude,
        index=options.index,
    )
    if not errors and (borrowed := weighing.borrow_cause(runs, neighbours, similar.CLOSE, rulebook.resolve)):
        causes = weighing.by_cause([*candidates, *borrowed])
    return _Weighed(matched, causes, judgements, neighbours, [*remarks, *problems])


def _judge(best: Candidate, runs: Sequence[Run], lang: Lang) -> Judgement:
    if best.capture:
        from jtriage.rerun.captured import rerun_captured

        if judgement := rerun_captured(best.capture, runs[best.run], lang):
            return judgement
    if not (best.expects and best.failures):
        return Judgement(None)
    from jtriage.rerun.judging import rerun

    return rerun(best.failures[0], runs[best.run], best.expects, lang=lang)


def _word(
    observed: Observed, weighed: _Weighed, rulebook: Rulebook, lang: Lang, use_questions: bool
) -> Report:
    runs, facts = tuple(weighed.matched.runs), weighed.matched.facts

    def worded(occurrences: Sequence[Candidate], judgement: Judgement) -> Finding:
        run = occurrences[0].run
        return findings.build_finding(occurrences, judgement, runs[run], facts[run], rulebook, lang)

    found = tuple(
        findings.with_others(
            worded(cause, weighed.judgements.get(cause[0].rule.id, Judgement(None))),
            (worded(other, _judge(other[0], runs, lang)) for other in weighing.other_mistakes(cause)),
        )
        for cause in weighed.causes
    )
    outcome = status.status_of(runs, found)
    headline = weighed.causes[0][0] if weighed.causes else None
    saw_all_output = observed.exit_status is not None
    unchecked = (
        Remark(UNCHECKED, _COULD_NOT_TELL.filled(subject=each.subject, why=each.found))
        for each in observed.measurements
        if each.unsure
    )
    ask = asking.choose_ask(
        outcome, headline, runs, facts, rulebook.questions, lang, saw_all_output=saw_all_output
    )
    names = _names_asked_about(observed, lang) if use_questions and outcome == "no-log" else ()
    answers = _answers_asked_for(observed, rulebook, lang) if use_questions and not (names or found) else ()
    remarks = (*observed.remarks, *unchecked, *weighed.remarks)
    return Report(
        source=observed.source,
        status=outcome,
        runs=runs,
        findings=found,
        failures=status.failure_entries(runs, found),
        ignore=status.lines_to_ignore(weighed.matched.distractions, found, facts, lang),
        similar=() if names else weighed.neighbours,
        ask=() if names or answers else ask,
        notices=tuple(dict.fromkeys(Notice(remark.id, remark.text.say(lang)) for remark in remarks)),
        names=names,
        answers=answers,
        lang=lang,
    )


def _planned(
    report: Report, surroundings: Mapping[str, str | bool] | None, rulebook: Rulebook
) -> tuple[tuple[Finding, ...], Plan | None]:
    found, headline = report.findings, report.headline
    if report.runs and report.runs[0].measurements:
        if surroundings is None:
            return found, None
        from jtriage.conclusion.plans import plan_for_machine

        environment = report.runs[0].environment.with_facts(surroundings)
        return found, plan_for_machine(environment, found, rulebook, report.lang)
    if (
        headline
        and headline.confident
        and headline.severity == "error"
        and row("planned-causes", headline.cause)
    ):
        from jtriage.conclusion.plans import with_plan

        return with_plan(report.runs[headline.run], found, rulebook, report.lang)
    return found, None


def _names_asked_about(observed: Observed, lang: Lang) -> tuple[PortedName, ...]:
    from jtriage.porting.questions import names_asked_about

    return names_asked_about("\n".join(line.text for run in observed.runs for line in run.text), lang)


def _answers_asked_for(observed: Observed, rulebook: Rulebook, lang: Lang) -> tuple[ShortAnswer, ...]:
    """Only for what a person wrote, beside no failure. A program's output and its source ask nothing."""
    if observed.exit_status is not None or any(run.failures for run in observed.runs):
        return ()
    written = [
        line.text
        for run in observed.runs
        for line in (run.prose if run.is_log else run.text)
        if line not in run.source
    ]
    ends = (run.text[-1] for run in observed.runs[-1:] if run.is_log and run.text[-1] not in run.source)
    written += [words for line in ends if line.text not in written and (words := typed_onto(line.text))]
    if not written:
        return ()
    from jtriage.lookup.questions import answers_to

    return answers_to("\n".join(written), rulebook, lang)
