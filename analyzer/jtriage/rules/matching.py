"""Tries every rule on every run, and proposes a candidate for each match that holds."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from jtriage.catalogue.support import TABLE_FACTS
from jtriage.model.language import Text
from jtriage.model.observed import Failure, Remark, Run
from jtriage.model.report import Evidence
from jtriage.rules.event_fields import Clues
from jtriage.rules.facts import Facts, facts_of
from jtriage.rules.hits import Finder, Hit, Searcher
from jtriage.rules.records import Candidate, Distraction, Herring, Match, Rule
from jtriage.rules.rulebook import Entry, Rulebook

MOST_EVIDENCE = 3
#: Words of the banner lines that state a fact, so that a condition can be shown as evidence.
BANNER_WORDS = {
    "arch": "Found cuda archs",
    "nvcc": "nvcc",
    "driver_cuda": "cuda_driver_version",
    "compiler_version": "g++ at ",
    "jittor": "Jittor(",
}
BANNER_LINES = 60
#: Conditions that say where a rule applies, not what is wrong.
CONTEXT = (("cuda", True), ("nvcc_found", True), ("paths_usable", True))
BAD_RULE = Text("A rule file was skipped. {problem}", "跳过了一个规则文件。{problem}")
TIMED_OUT = Text(
    "A pattern of the rule {rule} ran past its time limit and was skipped.",
    "规则 {rule} 的一个正则表达式运行超时，已跳过。",
)


class Diagnosis(Struct, frozen=True):
    #: The runs that hold a log; the lists below number them in this order.
    runs: list[Run]
    facts: list[Facts]
    candidates: list[Candidate]
    distractions: list[Distraction]
    remarks: list[Remark]


def match_rules(runs: Sequence[Run], rulebook: Rulebook, *, use_rules: bool = True) -> Diagnosis:
    searcher = Searcher()
    logs: list[Run] = []
    known: list[Facts] = []
    candidates: list[Candidate] = []
    distractions: list[Distraction] = []
    overran: set[str] = set()
    for run in runs:
        facts = facts_of(run.environment, rulebook.tables)
        own: list[Candidate | Distraction] = []
        if use_rules:
            finder = Finder(Clues(run, rulebook.phrase_book), searcher)
            for entry in _worth_trying(rulebook, finder.clues):
                try:
                    own += _try(entry, len(logs), finder, facts)
                except TimeoutError:
                    overran.add(entry.owner.id)
        # A rule can know a bare line, quoted in prose, for program output.
        if run.is_log or any(isinstance(each, Candidate) for each in own):
            logs.append(run)
            known.append(facts)
            candidates += [each for each in own if isinstance(each, Candidate)]
            distractions += [each for each in own if isinstance(each, Distraction)]
    remarks = [Remark("bad-rule", BAD_RULE.filled(problem=each)) for each in rulebook.problems]
    remarks += [Remark("rule-timed-out", TIMED_OUT.filled(rule=rule)) for rule in sorted(overran)]
    return Diagnosis(logs, known, candidates, distractions, remarks)


def _worth_trying(rulebook: Rulebook, clues: Clues) -> Iterator[Entry]:
    for kind, phrases in clues.phrases.items():
        if kind != "environment" or (clues.run.is_log and not clues.run.is_trial):
            yield from rulebook.entries_for(kind, phrases)


def _try(entry: Entry, index: int, finder: Finder, facts: Facts) -> Sequence[Candidate | Distraction]:
    owner, place, match = entry.owner, entry.place, entry.match
    affects = owner.affects if isinstance(owner, Rule) else None
    if not (facts.prove(match.given, affects) and facts.allow(match.when, affects)):
        return ()
    if isinstance(owner, Herring):
        lines = {finder.evidence(hit).line: hit.captures for hit in finder.hits(match)}
        return [Distraction(owner, place, index, *shown) for shown in lines.items()]
    hits = finder.hits(match) if facts.allow(owner.matches[place].needs, affects) else []
    return [_candidate(owner, place, hits, index, finder, facts)] if hits else ()


def _candidate(
    rule: Rule, place: int, hits: list[Hit], index: int, finder: Finder, facts: Facts
) -> Candidate:
    match, run = rule.matches[place], finder.clues.run
    unknown = tuple(
        fact for fact, wanted in match.needs.items() if facts.test(fact, wanted, rule.affects) is None
    )
    confidence, severity = match.confidence, match.severity or rule.severity
    if unknown:
        confidence = "likely" if confidence == "certain" else "possible"
    other_release = bool(rule.affects) and facts.test("jittor", "affected", rule.affects) is False
    if other_release and confidence == "certain":
        confidence = "likely"
    if match.on_environment and not run.measurements:
        confidence, severity = "possible", "warning"
    first = hits[0]
    if first.stances:
        confidence = "possible" if "supposed" in first.stances or confidence == "possible" else "likely"
    telling = (each for each, test in zip(first.companions, match.also, strict=True) if test.shown)
    shown = [finder.evidence(first), finder.main_line(first), *map(finder.evidence, telling)]
    shown += _banner_evidence(run, match)
    failures = _failures(hits, run) if severity == "error" and not match.on_environment else ()
    return Candidate(
        rule,
        index,
        confidence,
        severity,
        match=match,
        place=place,
        evidence=tuple(dict.fromkeys(evidence for evidence in shown if evidence.text))[:MOST_EVIDENCE],
        failures=failures,
        times=sum(failure.count for failure in failures) or len(hits),
        captures=first.captures,
        unknown=unknown,
        other_release=other_release,
        measured=_deciding_measurements(run, match) if match.on_environment else (),
    )


def _failures(hits: list[Hit], run: Run) -> tuple[Failure, ...]:
    """A deciding line outside every failure explains the failure that follows it, or else the last."""
    own = dict.fromkeys(hit.clue.failure for hit in hits if hit.clue.failure)
    if own or not run.failures:
        return tuple(own)
    return (next((each for each in run.failures if each.line >= hits[0].clue.line), run.failures[-1]),)


def _deciding_measurements(run: Run, match: Match) -> tuple[int, ...]:
    tested = (fact for fact, wanted in match.given.items() if fact != "os" and (fact, wanted) not in CONTEXT)
    deciding = {source for fact in tested for source in TABLE_FACTS.get(fact, (fact,))}
    return tuple(
        number for number, each in enumerate(run.measurements, 1) if deciding.intersection(each.facts)
    )


def _banner_evidence(run: Run, match: Match) -> Iterator[Evidence]:
    banner = {event.line for event in run.events[:BANNER_LINES] if event.kind == "record"}
    for tested in (*match.needs, *match.given):
        for fact in TABLE_FACTS.get(tested, (tested,)):
            if words := BANNER_WORDS.get(fact):
                stating = (line for line in run.text if line.number in banner and words in line.text)
                if line := next(stating, None):
                    yield Evidence(line.number, line.text.strip())
