"""A machine's plan: the least change that works, or why there is none and the nearest thing."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from jtriage.catalogue.compatibility import Compatibility
from jtriage.catalogue.tables import table
from jtriage.model.language import Lang, Text, listed, paragraph, respaced
from jtriage.model.observed import SYSTEMS
from jtriage.model.report import Plan, Step, weakest
from jtriage.model.versions import in_words, satisfies
from jtriage.planning import book
from jtriage.planning.machine import Machine, series
from jtriage.planning.outcomes import releases_wanted
from jtriage.planning.solver import Solver, Target, is_exact
from jtriage.planning.steps import Writer, written
from jtriage.rules import Rulebook


@lru_cache(maxsize=2)
def solver_for(rulebook: Rulebook) -> Solver:
    return Solver(Compatibility(rulebook.rules.values()))


def nearest(machine: Machine, solver: Solver) -> tuple[Machine, Target | None]:
    """A target, with the machine as far as its wishes had to be given up for it."""
    wishes = [machine, machine._replace(gpu=False)] if machine.gpu else [machine]
    for wish in dict.fromkeys([*wishes, *(each._replace(releases=">=0") for each in wishes)]):
        target = solver.solve(wish)
        if not target and wish.gpu and wish.has.driver_cuda and wish.root is not False and _is_old(wish):
            target = solver.solve(wish, new_driver=True)
        if target:
            return wish, target
    return machine, None


def _is_old(machine: Machine) -> bool:
    return bool(satisfies(machine.has.driver_cuda, f"<{book.choices().usual_driver}"))


def plan_for(machine: Machine, rulebook: Rulebook, lang: Lang, first: Sequence[Step] = ()) -> Plan:
    """`first` are the steps for faults that no choice of versions clears."""
    solver = solver_for(rulebook)
    granted, target = nearest(machine, solver)
    is_blocked = granted != machine or not target
    hindrance = _hindrance(machine, granted, solver) if is_blocked else None
    blocked = _why_blocked(machine, granted, hindrance, solver, lang) if is_blocked else None
    if not target:
        return Plan(basis="untested", steps=(), blocked=blocked)
    setup, writer = target.setup, Writer(granted, target, lang)
    changes = writer.changes()
    if machine.system == "windows" and granted.releases != machine.releases:
        return Plan(basis="untested", steps=(written("wsl", machine, lang),), blocked=blocked)
    if solver.known.pairs(setup).get(("os", "jittor")) == "reported":
        changes = [_as_reported(step) if "jittor==" in (step.command or "") else step for step in changes]
    if target.jittor == "pip":
        first = [step for step in first if not releases_wanted(step.command or "")]
    steps = (*first, *changes, writer.check())
    return Plan(
        jittor=setup.jittor if target.jittor == "pip" or is_exact(machine.has.jittor) else None,
        python=setup.python and series(setup.python),
        numpy=writer.numpy() or setup.numpy,
        cuda=setup.nvcc and series(setup.nvcc),
        compiler=setup.compiler and setup.compiler.replace("cl ", "msvc "),
        basis=weakest(step.basis for step in steps),
        steps=steps,
        blocked=blocked,
        assumed=tuple(text.say(lang) for text in _assumptions(granted, target, solver)),
        hindrance=hindrance,
        summary=_summary(granted, target, writer, lang) if changes and not blocked else "",
    )


def _as_reported(step: Step) -> Step:
    return step._replace(basis="reported") if step.basis == "untested" else step


def _summary(machine: Machine, target: Target, writer: Writer, lang: Lang) -> str:
    """The changes, in one sentence."""
    setup, phrases = target.setup, book.phrases("change")
    swaps_numpy = machine.has.numpy not in (None, setup.numpy)
    changed = {
        "driver": target.new_driver,
        "python": target.python == "conda",
        "jittor": target.jittor == "pip",
        "numpy": swaps_numpy and target.python == "kept",
        "compiler": target.compiler != "kept",
        "toolkit": target.toolkit in ("download", "conda"),
        "off": target.toolkit == "off",
        **dict.fromkeys(target.variables, True),
    }
    values = setup._asdict() | {"numpy": writer.numpy() or "1"}
    parts = [phrases[name].say(lang, **values) for name, is_changed in changed.items() if is_changed]
    changes = phrases["and"].say(lang).join(filter(None, [listed(parts[:-1], lang), *parts[-1:]]))
    return respaced(phrases["all"].say(lang, changes=changes))


def _hindrance(machine: Machine, granted: Machine, solver: Solver) -> str | None:
    causes = solver.hindrances(machine)
    if granted.releases == machine.releases and machine.gpu:
        causes -= solver.hindrances(machine._replace(gpu=False))
    return next((cause for cause in book.phrases("hindrance") if cause in causes), None)


def _why_blocked(
    machine: Machine, granted: Machine, hindrance: str | None, solver: Solver, lang: Lang
) -> str:
    phrases, reasons = book.phrases("blocked"), book.phrases("hindrance")
    needs_release = granted.releases != machine.releases
    kind = "release" if needs_release else "any" if granted == machine else "card"
    card = phrases["known-card" if machine.has.arch else "unknown-card"].say(lang, arch=machine.has.arch)
    values = {"system": SYSTEMS[machine.system], "card": card, "releases": in_words(machine.releases, lang)}
    in_wsl = machine._replace(has=machine.has._replace(os="linux", compiler=None, cuda=None), described=True)
    sentences = [
        phrases[kind].say(lang, **values),
        reasons[hindrance].say(lang) if hindrance else None,
        phrases["no-root"].say(lang) if machine.gpu and solver.solve(machine, new_driver=True) else None,
        phrases["wsl"].say(lang) if machine.system == "windows" and solver.solve(in_wsl) else None,
        phrases["cpu"].say(lang) if granted.gpu != machine.gpu else None,
    ]
    return paragraph(sentences, lang)


def _assumptions(machine: Machine, target: Target, solver: Solver) -> Iterator[Text]:
    phrases, has, setup = book.phrases("assumed"), machine.has, target.setup
    if not has.os:
        yield phrases["os"]
    if machine.system == "windows" and not machine.shell:
        yield phrases["cmd"]
    if target.jittor == "kept" and not is_exact(has.jittor):
        yield phrases["jittor"].filled(jittor=setup.jittor)
    if target.python == "kept" and not has.python:
        yield phrases["python"]
    if target.jittor == "kept" and not has.numpy:
        yield phrases["numpy"]
    if target.compiler == "kept" and not setup.compiler:
        yield phrases["compiler"]
    if target.compiler == "apt" and not (machine.root and machine.apt):
        yield phrases["apt"]
    if target.jittor == "pip" and machine.gpu is not False and not has.arch:
        without_card = solver.solve(machine._replace(gpu=False))
        if without_card and satisfies(without_card.setup.jittor, f">{setup.jittor}"):
            yield phrases["any-card"].filled(jittor=without_card.setup.jittor)
    yield from _assumptions_on_cuda(machine, target)


def _assumptions_on_cuda(machine: Machine, target: Target) -> Iterator[Text]:
    phrases, has, setup = book.phrases("assumed"), machine.has, target.setup
    if machine.gpu is None and machine.system != "macos":
        yield phrases["cuda"]
    elif target.toolkit == "off" and not has.arch:
        yield phrases["no-card"]
    elif machine.gpu and not has.arch:
        yield phrases["arch"]
    if target.toolkit == "kept" and machine.gpu and not has.nvcc:
        yield phrases["toolkit"]
    elif target.toolkit == "kept" and machine.gpu and not has.cudnn and "conv_opt" not in target.variables:
        yield phrases["cudnn"]
    if target.toolkit in ("download", "conda") and not has.driver_cuda:
        bounded = target.toolkit == "download" and machine.system == "linux"
        unread = table("toolkits")["unread_driver"]["driver_cuda"].lstrip(">=")
        yield phrases["driver-between" if bounded else "driver"].filled(cuda=setup.nvcc, unread=unread)
