"""Turns a failure's site into a candidate, and settles it against the rules' candidates."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from jtriage.catalogue import sites
from jtriage.catalogue.sites import Sighting
from jtriage.model.language import LANGUAGES, Lang, Text, paragraph, respaced
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Confidence, Evidence, Fault
from jtriage.model.text import code
from jtriage.rules import templates
from jtriage.rules.records import YOURS, Advice, Candidate, Rule, Suggestion
from jtriage.sites.meanings import Family, Meaning, family_of, is_left_to_rules, meaning_of, trial_of

Resolve = Callable[[str], Rule | None]

MOST_FAILURES = 20
UNEXPLAINED = Meaning(family="unexplained")
THIS_CALL = Text("this call", "这个调用")
_OR = Text(" or ", " 或 ")


def with_sites(candidates: list[Candidate], runs: Sequence[Run], resolve: Resolve) -> list[Candidate]:
    for index, run in enumerate(runs):
        for failure in run.failures[:MOST_FAILURES]:
            candidates = _settled(candidates, index, run, failure, resolve)
    return candidates


def _settled(
    candidates: list[Candidate], index: int, run: Run, failure: Failure, resolve: Resolve
) -> list[Candidate]:
    errors = [each for each in candidates if each.run == index and each.severity == "error"]
    # A rule that matched a bare line, or the environment, may be speaking of any failure.
    rivals = [each for each in errors if failure in each.failures or not each.failures]
    firm = [each for each in rivals if each.confidence != "possible"]
    if any(each.rule.area == YOURS for each in rivals) or any(each.advice for each in firm):
        return candidates
    sighting = sites.locate(failure, run.environment.jittor or run.environment.jittor_range)
    sighting = sighting or (None if firm else sites.by_message(failure))
    if not sighting or any(map(is_left_to_rules, sighting.ids)):
        return candidates
    site, meaning = _shared_meaning(sighting)
    family = family_of(site, meaning.family)
    defers = family.defer if meaning.defer is None else meaning.defer
    other = next((each.rule for each in rivals if each.rule.id == meaning.or_cause), None)
    rule = other or resolve(meaning.cause or family.cause)
    adds_nothing = meaning is UNEXPLAINED and (errors or failure.cut or not sighting.located)
    may_be_a_bug = any(_blames(each, "jittor") for each in rivals)
    if not rule or (defers and (firm or may_be_a_bug)) or adds_nothing:
        return candidates
    others = [each for each in firm if each.rule.id != rule.id]
    if any(_blames(each, "setup", "jittor") or rule.id in each.rule.overrides for each in others):
        return candidates

    trial = trial_of(site, meaning) if sighting.located and len(sighting.ids) == 1 else None
    confidence: Confidence = "possible" if meaning is UNEXPLAINED else "certain" if trial else "likely"
    evidence = (Evidence(failure.line, failure.text.strip()),)
    found = Candidate(
        rule, index, confidence, "error", evidence=evidence, failures=(failure,), times=failure.count
    )
    # The rule's own match says what a rerun should find, and its confidence stands on its own.
    if agreeing := next((each for each in rivals if each.rule.id == rule.id and each.failures), None):
        if agreeing.failures[0] is not failure:
            return candidates
        found = agreeing if agreeing.strength > found.strength else agreeing._replace(confidence=confidence)
    fixed = trial and meaning.fixed and trial.fixed == meaning.fixed
    advice = advise(meaning, family, sighting, sites.public_call(failure), f"site:{site}" if fixed else None)
    beaten = [each for each in rivals if each.failures[:1] == (failure,) or each.rule.id == rule.id]
    return [found._replace(advice=advice, unknown=()), *(each for each in candidates if each not in beaten)]


def _blames(candidate: Candidate, *faults: Fault) -> bool:
    """A check says what was wrong with a call, but not that a bug or the set-up made it so."""
    match = candidate.match
    return ((match and match.fault) or candidate.rule.fault) in faults and not (match and match.fallback)


def _shared_meaning(sighting: Sighting) -> tuple[str, Meaning]:
    """Of several sites that fit, only what they all mean can be said."""
    known = [(site, meaning) for site in sighting.ids if (meaning := meaning_of(site))]
    if len({(meaning.family, meaning.arg, meaning.must, meaning.title) for _, meaning in known}) != 1:
        return sighting.ids[0], UNEXPLAINED
    site, first = known[0]
    if len(sighting.ids) == 1:
        return site, first
    return site, replace(first, call=None)


def advise(
    meaning: Meaning, family: Family, sighting: Sighting, entered: str | None, trial: str | None = None
) -> Advice:
    printed = {f"v{n}": value.replace(",]", "]") for n, value in enumerate(sighting.values, 1) if value}
    if meaning.got and templates.names(meaning.got) <= printed.keys():
        printed["got"] = templates.fill(meaning.got, printed)
    file = sighting.ids[0].partition(":")[0]
    named = {"message": sighting.message, "arg": meaning.arg, "entered": entered, "file": file}
    values = printed | {name: value for name, value in named.items() if value}

    def said(*texts: Text | None) -> Text:
        call = meaning.call or entered
        return Text(*(_worded(texts, meaning.must, call, values, lang) for lang in LANGUAGES))

    fix = Suggestion(said(meaning.fix or family.fix), "verified" if trial else "untested", trial=trial)
    title, explanation = said(meaning.title or family.title), said(family.explanation, meaning.why)
    return Advice(title, explanation, (fix,), meaning.fault or family.fault)


def _worded(
    texts: Sequence[Text | None], must: Text | None, call: str | None, values: Mapping[str, str], lang: Lang
) -> str:
    """The sheet's words go in whole; only what came from the log is shortened."""
    own = {
        "{must}": must.say(lang) if must else "",
        "`{call}`": _alternatives(call, lang) if call else THIS_CALL.say(lang),
        "{call}": call or "...",
        "`{arg}`": _alternatives(values.get("arg", ""), lang),
    }
    # A number reads better as a word than as code.
    own |= {f"`{{{name}}}`": f"{{{name}}}" for name, value in values.items() if value.lstrip("-").isdecimal()}
    sentences = []
    for text in filter(None, texts):
        template = text.say(lang)
        for field, words in own.items():
            template = template.replace(field, words)
        sentences.append(templates.fill(template, values))
    whole = paragraph(sentences, lang)
    if lang == "zh":
        return respaced(whole)
    return f"T{whole[1:]}" if whole.startswith(THIS_CALL.en) else whole


def _alternatives(names: str, lang: Lang) -> str:
    """A sheet writes `a / b` where the check cannot tell which it was."""
    return _OR.say(lang).join(map(code, names.split(" / ")))
