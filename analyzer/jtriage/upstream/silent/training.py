"""Weights that did not load or do not learn, and layers in the wrong mode."""

import ast
from collections.abc import Iterator

from jtriage.model.capture import Capture
from jtriage.model.report import SourceLine
from jtriage.upstream.code import Change
from jtriage.upstream.silent.sighting import Explainers, Sighting, name_of, only

_UNTRAINED, _MODE = "layer-not-trained", "wrong-train-mode"
_UNLOADED = "load-parameters-mismatch"
_MAKES_VAR = ("array", "Var", "float32", "float")
_READS = ("data", "numpy", "item", "tolist")
_MOST_HOPS = 4


def _weights(seen: Sighting) -> Capture:
    call = seen.call_of("load_parameters", "load_state_dict")
    given = call.args[0] if call and call.args else None
    summary = [seen.say("weights-missed", first=seen["wanted"][0])]
    if seen["inner"]:
        change = seen.file.follow(given, f'["{seen["inner"]}"]') if given else ()
        repair = seen.repair("load-inner", change)
    elif seen["extra"] or seen["lacking"]:
        key = f'k.replace("{seen["extra"]}", "", 1)' if seen["extra"] else f'"{seen["lacking"]}" + k'
        is_simple = isinstance(given, ast.Name | ast.Call | ast.Subscript | ast.Attribute)
        change = seen.file.wrap(given, f"{{{key}: v for k, v in ", ".items()}") if given and is_simple else ()
        repair = seen.repair("strip-prefix" if seen["extra"] else "add-prefix", change)
    elif not seen["given"]:
        repair = seen.repair("nothing-given")
    elif seen["misshapen"]:
        key, wanted, found = seen["misshapen"]
        repair = seen.repair("match-sizes", key=key, wanted=wanted, found=found)
    else:
        repair = seen.repair("rename-keys", found=seen["spare"][0], first=seen["wanted"][0])
    return seen.capture(_UNLOADED, summary, repair, confidence="certain")


def _own_weights(seen: Sighting) -> Capture | None:
    """Loading a model's own `state_dict` straight back is harmless, unless something was to go into it."""
    call = seen.call_of("load_parameters", "load_state_dict")
    if not (call and call.args):
        return None
    given, scope = ast.unparse(call.args[0]), list(ast.walk(seen.scope(seen.at)))
    fills = [
        each.lineno
        for each in scope
        if (isinstance(each, ast.Call) and ast.unparse(each.func) == f"{given}.update")
        or (
            isinstance(each, ast.Subscript)
            and isinstance(each.ctx, ast.Store)
            and ast.unparse(each.value) == given
        )
    ]
    if fills:
        at = SourceLine(seen.at.file, fills[0])
        return seen.capture(_UNLOADED, [seen.say("own-weights")], seen.repair("compare-keys"), edit_at=at)
    if not seen["steps"]:
        return None
    taken = [
        each.value
        for each in scope
        if isinstance(each, ast.Assign)
        and ast.unparse(each.targets[0]) == given
        and name_of(each.value) == "state_dict"
    ]
    copied = only(taken)
    change = seen.file.wrap(copied, "{k: v.numpy() for k, v in ", ".items()}") if copied else ()
    return seen.capture(_UNLOADED, [seen.say("live-weights")], seen.repair("copy-weights", change))


def _reads_in(
    seen: Sighting, node: ast.AST, at: SourceLine, hops: int = _MOST_HOPS
) -> Iterator[ast.Attribute]:
    for each in ast.walk(node):
        if isinstance(each, ast.Attribute) and each.attr in _READS:
            yield each
        elif isinstance(each, ast.Name) and hops and (value := seen.value_of(each, at)):
            yield from _reads_in(seen, value, at, hops - 1)


def _round_trips(seen: Sighting) -> Iterator[tuple[SourceLine, ast.Call, ast.Attribute]]:
    """The lines that were seen to read a Var, where what they read is made a Var again."""
    for at in (SourceLine(*each) for each in seen["reads"]):
        for call in ast.walk(seen.scope(at)):
            match call:
                case ast.Call(ast.Attribute(ast.Name("jt" | "jittor"), name), [given, *_]) if (
                    name in _MAKES_VAR
                ):
                    reads = _reads_in(seen, given, at)
                    yield from ((at, call, each) for each in reads if each.lineno == at.line)


def _no_gradient(seen: Sighting) -> Capture | None:
    """A layer is also cut off on purpose, by `detach` or by being left out of the loss."""
    for at, call, read in _round_trips(seen):
        file = seen.code[at.file]
        is_bare = read in (call.args[0], getattr(call.args[0], "func", None))
        change = file.replace(call, file.text(read.value)) if is_bare else ()
        summary = [seen.say("no-gradient"), seen.say("cut-by-read", read=read.attr, at=at.line)]
        return seen.capture(
            "parameter-without-gradient", summary, seen.repair("stay-in-graph", change), edit_at=at
        )
    if seen["everything"]:
        return seen.capture(_UNTRAINED, [seen.say("no-gradient-at-all")], seen.repair("find-cut"))
    return None


def _plain_container(seen: Sighting) -> Capture:
    attribute, at = seen["container"].rpartition(".")[2], seen.built or seen.at
    file = seen.code[at.file]
    classes = [file.tree, *seen.nodes(ast.ClassDef, at)]
    assignments = (each for each in ast.walk(classes[-1]) if isinstance(each, ast.Assign))
    made = only(each for each in assignments if ast.unparse(each.targets[0]) == f"self.{attribute}")
    wrapped: Change = ()
    if made and isinstance(made.value, ast.List | ast.ListComp):
        has_nn = any(isinstance(each, ast.Name) and each.id == "nn" for each in ast.walk(file.tree))
        wrapped = file.wrap(made.value, "nn.ModuleList(" if has_nn else "jt.nn.ModuleList(", ")")
    edit_at = SourceLine(at.file, made.lineno) if made else at
    return seen.capture(
        _UNTRAINED, [seen.say(seen.kind)], seen.repair("use-module-list", wrapped), edit_at=edit_at
    )


def _stale_optimizer(seen: Sighting) -> Capture:
    return seen.capture(_UNTRAINED, [seen.say(seen.kind)], seen.repair("optimizer-last"), edit_at=seen.built)


def _rebuilt(seen: Sighting) -> Capture | None:
    functions = [each.function for each in seen.layer.built] if seen.layer else []
    if "execute" not in functions:
        return None
    return seen.capture(_UNTRAINED, [seen.say(seen.kind)], seen.repair("build-once"), edit_at=seen.built)


def _no_step(seen: Sighting) -> Capture:
    return seen.capture(_UNTRAINED, [seen.say(seen.kind)], seen.repair("call-step"))


def _old_gradients(seen: Sighting) -> Capture:
    return seen.capture(_UNTRAINED, [seen.say(seen.kind)], seen.repair("give-loss"))


def _hidden_weight(seen: Sighting) -> Capture:
    return seen.capture(_UNTRAINED, [seen.say(seen.kind)], seen.repair("show-weight"))


def _trained_buffer(seen: Sighting) -> Capture:
    call = seen.call_of("register_buffer")
    change = seen.file.follow(call.args[1], ".stop_grad()") if call and len(call.args) > 1 else ()
    return seen.capture("pytorch-habit", [seen.say(seen.kind)], seen.repair("stop-buffer", change))


def _all_frozen(seen: Sighting) -> Capture:
    if seen["evaluated"]:
        return seen.capture(
            _MODE, [seen.say("all-frozen"), seen.say("eval-freezes")], seen.repair("call-train")
        )
    return seen.capture(_UNTRAINED, [seen.say("all-frozen")], seen.repair("start-gradients"))


def _dropout_off(seen: Sighting) -> Capture:
    return seen.capture(_MODE, [seen.say(seen.kind)], seen.repair("call-train"))


def _train_mode(seen: Sighting) -> Capture:
    summary = [seen.say("norm-in-training" if seen["is_norm"] else "dropout-in-training")]
    return seen.capture(_MODE, summary, seen.repair("call-eval"))


EXPLAINERS: Explainers = {
    "weights": _weights,
    "own-weights": _own_weights,
    "no-gradient": _no_gradient,
    "plain-container": _plain_container,
    "stale-optimizer": _stale_optimizer,
    "rebuilt": _rebuilt,
    "no-step": _no_step,
    "old-gradients": _old_gradients,
    "hidden-weight": _hidden_weight,
    "trained-buffer": _trained_buffer,
    "all-frozen": _all_frozen,
    "dropout-off": _dropout_off,
    "train-mode": _train_mode,
}
