"""From a snapshot to its capture."""

from msgspec.structs import replace

from jtriage.model.capture import Capture, Stage
from jtriage.model.ops import Flaw
from jtriage.model.report import Call, SourceLine
from jtriage.model.snapshot import Snapshot
from jtriage.replay.replayer import Replayer
from jtriage.replay.trace import Step, Trace
from jtriage.upstream.advice import advise
from jtriage.upstream.building import restore_origins, untried_repairs
from jtriage.upstream.code import Code, ReadSource
from jtriage.upstream.failing import Recorded, built_at, users_frame
from jtriage.upstream.lazy import is_lazy, with_maker
from jtriage.upstream.problem import Clash, Problem, written_sizes
from jtriage.upstream.search import Candidate, Search
from jtriage.upstream.silent import explain
from jtriage.upstream.sizes import ancestry, called, is_feature
from jtriage.upstream.summary import summary, summary_of_layer
from jtriage.upstream.trail import trail

#: No shape is at fault in these, whatever line they stop at.
_OTHER_ERRORS = ("NameError", "AttributeError", "KeyError", "ImportError", "ModuleNotFoundError", "OSError")
_OTHER_FLAWS = (Flaw.DTYPE, Flaw.EXPRESSION)
_MEMORY = (
    "out of memory",
    "unable to alloc",
    "overflow, please reduce",
    "bad_alloc",
    "cudaerrormemoryallocation",
)
_CAUSES = {"max-values": "pytorch-habit", "max-unpacked": "pytorch-habit"}
_MOST_INPUTS = 8


def investigate(snapshot: Snapshot, read_source: ReadSource) -> Capture:
    if snapshot.observation:
        return explain(snapshot, read_source)
    capture = _as_recorded(snapshot)
    if snapshot.error in _OTHER_ERRORS or _is_out_of_memory(snapshot):
        return capture
    replayer = Replayer(snapshot, read_source)
    trace = replayer.run()
    if not trace.failure or not _is_about_shapes(trace.failure):
        return capture
    recorded = Recorded(snapshot)
    problem = Problem(trace, trace.failure, Code(read_source), has_worked=recorded.has_worked())
    ranked = Search(replayer.run).repairs(problem)
    if (found := recorded.open_call()) and restore_origins(problem, snapshot):
        problem = Problem(trace, trace.failure, problem.code, has_worked=problem.has_worked)
        ranked = sorted([*ranked, *untried_repairs(problem, found, snapshot)], key=lambda each: each.cost)
    return _explained(_with_call(capture, trace, trace.failure), problem, ranked)


def _is_out_of_memory(snapshot: Snapshot) -> bool:
    return snapshot.error == "MemoryError" or any(words in snapshot.message.lower() for words in _MEMORY)


def _as_recorded(snapshot: Snapshot) -> Capture:
    """A trail helps where the traceback stops in a layer, or shows nothing of the model."""
    frame, recorded = users_frame(snapshot), Recorded(snapshot)
    capture = Capture(
        snapshot.occasion, snapshot.error, at=SourceLine(frame.file, frame.line) if frame else None
    )
    if _is_out_of_memory(snapshot):
        return with_maker(replace(capture, trail=recorded.largest_stages()), snapshot)
    if found := recorded.open_call():
        op = found.applied.op if found.applied and found.applied.outcome.refusal else None
        failing = Stage(found.name, tuple(each.shape for each in found.call.inputs), failing=True)
        stages = (*recorded.last_stages(), failing) if failing.shapes else ()
        capture = replace(capture, call=found.call, built=built_at(found.layer), op=op)
        return replace(capture, trail=stages, summary=summary_of_layer(found))
    if snapshot.occasion in ("crash", "hang") or is_lazy(snapshot):
        return with_maker(replace(capture, trail=recorded.last_stages()), snapshot)
    return capture


def _is_about_shapes(step: Step) -> bool:
    if step.kind == "python":
        return any(link.axis for link in ancestry(*written_sizes(step))) or bool(step.inputs)
    refusal = step.applied and step.applied.outcome.refusal
    return bool(refusal and refusal.flaw not in _OTHER_FLAWS)


def _with_call(capture: Capture, trace: Trace, step: Step) -> Capture:
    if capture.op or not step.applied:
        return capture
    op, layer = step.applied.op, step.layer
    given = tuple(each.operand for each in step.inputs[:_MOST_INPUTS])
    name = op.name if called(step).startswith("__") else called(step)
    call = Call(
        layer.path if layer and layer.parent else None,
        layer.type if layer else name,
        {} if layer else op.written_attrs,
        given,
    )
    if trace.agrees and capture.call:
        return replace(capture, op=op)
    return replace(capture, call=call, op=op, at=SourceLine(step.file, step.line))


def _explained(capture: Capture, problem: Problem, ranked: list[Candidate]) -> Capture:
    repairs = advise(problem, ranked)
    best = ranked[0] if repairs else None
    culprit = best.proposal.culprit if best else None
    clash = _blamed(problem, culprit)
    return replace(
        capture,
        cause=_CAUSES.get(best.proposal.kind) if best and repairs[0].edits else None,
        replayed=problem.failure.kind == "python" and problem.trace.agrees,
        summary=summary(problem, clash),
        trail=trail(problem, clash, culprit),
        edit_at=SourceLine(*best.edits[0][:2]) if best else _likeliest_line(capture, problem),
        repairs=repairs,
    )


def _blamed(problem: Problem, culprit: Step | None) -> Clash | None:
    """The side on which the culprit lies."""
    for clash in problem.clashes:
        if culprit and any(link.axis and link.axis[0].step is culprit for link in ancestry(clash.given)):
            return clash
    return problem.clashes[0] if len(problem.clashes) == 1 else None


def _likeliest_line(capture: Capture, problem: Problem) -> SourceLine | None:
    """Where no edit was found."""
    is_untried = problem.is_layer and not problem.has_worked
    is_misbuilt = is_untried and problem.clashes and is_feature(problem.clashes[0].given)
    return capture.built if is_misbuilt else capture.at
