"""Pairs a replayed layer with its twin in the snapshot, and takes from that what the source cannot tell."""

import re
from collections.abc import Iterator, Mapping, Sequence

from jtriage.model import snapshot as seen
from jtriage.replay.record import differs, is_incomplete
from jtriage.replay.run import Call, Run
from jtriage.replay.sources import covers
from jtriage.replay.trace import Argument
from jtriage.replay.values import UNKNOWN, Layer, Site, Unknown, Value, tensors


def pair(run: Run, layer: Layer, call: Call) -> Call:
    """Finds the twin of a layer that is about to be built, and gives the arguments completed from it."""
    callers = tuple((site.file, site.line) for site in _callers(call.site))
    run.ordinals[callers, layer.type] += 1
    question = ("twin", callers, layer.type, run.ordinals[callers, layer.type])
    found = None if run.record.is_settled else _search(run, layer, call)
    key = run.record.decide(question, found, None)
    if key is None:
        return call
    bind(run, layer, key)
    twin = run.record.snapshot.layers[key]
    return completed(run, call, twin.arguments, twin.keywords, key)


def bind(run: Run, layer: Layer, key: int) -> None:
    layer.recorded, run.twins[key] = key, layer
    run.paired.add(key)


def _callers(site: Site | None) -> list[Site]:
    sites = []
    while site is not None:
        sites.append(site)
        site = site.scope.call
    return sites


def _search(run: Run, layer: Layer, call: Call) -> int | None:
    layers = run.record.snapshot.layers
    callers = [site for site in _callers(call.site) if site.scope.users]
    free = [
        key
        for site in callers[:1]
        for line in range(site.line, (site.node.end_lineno or site.line) + 1)
        for key in run.record.built_at.get((site.file, line), ())
        if key not in run.paired
        and family(layers[key].type) == family(layer.type)
        and _is_built_by(layers[key].built, callers)
    ]
    fitting = (key for key in free if not _contradicts(call, layers[key].arguments, layers[key].keywords))
    return next(fitting, free[0] if free else None)


def family(kind: str) -> str:
    """The same for each alias of a layer: `Conv2d` is `Conv`, and `ReLU` is `relu`."""
    name = re.sub(r"\dd$|_", "", kind.lower())
    return "sequential" if name == "modulelist" else name


def _is_built_by(frames: Sequence[seen.LiveFrame], callers: list[Site]) -> bool:
    """A comprehension is a frame in some Pythons only, so each caller need only be among the frames."""
    return all(any(f.file == site.file and covers(site.node, f.line) for f in frames) for site in callers[:6])


def _contradicts(call: Call, args: Sequence[seen.Value], kwargs: Mapping[str, seen.Value]) -> bool:
    named = (differs(value, kwargs[name]) for name, value in call.kwargs.items() if name in kwargs)
    return any(map(differs, call.args, args)) or any(named)


def completed(
    run: Run, call: Call, args: Sequence[seen.Value], kwargs: Mapping[str, seen.Value], key: int
) -> Call:
    """The recorded argument stands in for one that is unknown, or that the unedited run got wrong."""
    arguments = []
    for position, argument in enumerate(call.arguments):
        name = argument.keyword
        if name in kwargs if name else position < len(args):
            recorded = kwargs[name] if name else args[position]
            is_wrong = not run.record.is_settled and differs(argument.value, recorded)
            is_wrong = run.record.decide(("argument", key, name or position), is_wrong, False)
            if is_wrong or isinstance(argument.value, Unknown) or _lacks(argument.value):
                argument = argument._replace(value=run.revive(recorded))
        arguments.append(argument)
    if "**" in call.kwargs:
        arguments = [argument for argument in arguments if argument.keyword != "**"]
        arguments += [
            Argument(run.revive(v), None, name) for name, v in kwargs.items() if name not in call.kwargs
        ]
    return Call(call.site, arguments)


def _lacks(value: Value) -> bool:
    """Whether a list of sizes has an unknown one."""
    return isinstance(value, list | tuple) and any(isinstance(item, Unknown) for item in value)


def pair_children(run: Run, layer: Layer) -> None:
    """A child's name tells its twin more surely than the line that built it."""
    for name, key, is_own in recorded_children(run, layer):
        child = layer.attrs.get(name)
        if child is UNKNOWN:
            child = layer.attrs[name] = run.revive(seen.LayerValue(key))
            child.parent, child.key = layer, name
        elif is_own and isinstance(child, Layer) and child.parent is layer and child.recorded != key:
            bind(run, child, key)
            pair_children(run, child)


def recorded_children(run: Run, layer: Layer) -> Iterator[tuple[str, int, bool]]:
    """The name and key of each of its twin's children, and whether the same call built both."""
    layers = run.record.snapshot.layers
    if layer.recorded is not None:
        own = [(frame.file, frame.line) for frame in layers[layer.recorded].built]
        for name, child in layers[layer.recorded].attrs.items():
            if isinstance(child, seen.LayerValue) and child.layer in layers:
                built = [(frame.file, frame.line) for frame in layers[child.layer].built]
                yield name, child.layer, built[: len(own)] == own


def attribute(run: Run, layer: Layer, name: str) -> Value:
    attrs = {} if layer.recorded is None else run.record.snapshot.layers[layer.recorded].attrs
    return run.revive(attrs[name]) if name in attrs else UNKNOWN


def copy_attributes(run: Run, layer: Layer) -> None:
    """For a layer whose constructor the engine does not know."""
    if layer.recorded is not None:
        for name in run.record.snapshot.layers[layer.recorded].attrs:
            layer.attrs[name] = attribute(run, layer, name)


def with_inputs(run: Run, layer: Layer, call: Call) -> Call:
    """The call with its unknown inputs as recorded, where the unedited run needed that too."""
    if layer.recorded is None or not any(is_incomplete(argument.value) for argument in call.arguments):
        return call
    calls = run.record.calls.get(layer.recorded, [])
    opened = [each for each in calls if not each.returned]
    calls = (
        opened if opened and run.record.is_on_stack(call.site) else [each for each in calls if each.returned]
    )
    if not calls or any(each.inputs != calls[-1].inputs for each in calls):
        return call
    if not run.record.decide(("inputs", call.site.file, call.site.line, layer.recorded), True, False):
        return call
    arguments = list(call.arguments)
    for position, argument in enumerate(arguments):
        inputs = dict(enumerate(calls[-1].inputs)) | calls[-1].keywords
        recorded = inputs.get(argument.keyword or position)
        if recorded is not None and is_incomplete(argument.value):
            arguments[position] = argument._replace(value=run.revive(recorded))
            if argument.node is not None:
                run.record.learn(Site(argument.node, call.site.scope), recorded)
    return Call(call.site, arguments)


def with_output(run: Run, layer: Layer, call: Call, result: Value) -> Value:
    """What the layer gave for those inputs, where the replay could not work it out."""
    if layer.recorded is None or not is_incomplete(result) or is_incomplete(call.args):
        return result
    for each in reversed(run.record.calls.get(layer.recorded, [])):
        if each.returned and each.output is not None and not _contradicts(call, each.inputs, each.keywords):
            result = run.revive(each.output)
            if run.steps and (step := run.steps[-1]).layer is layer:
                step.result = result
                for tensor in tensors(result):
                    tensor.step = step
            break
    return result
