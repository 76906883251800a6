"""Weights that did not load. Jittor logs a key that it cannot place, but not one that is missing."""

from __future__ import annotations

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from .ledger import shape_of
from .watcher import Call, Watcher, is_direct

_MOST_KEYS = 6


def _shape(value: Any) -> list[int] | None:
    if hasattr(value, "uncertain_shape"):
        return shape_of(value)
    return [int(size) for size in value.shape] if hasattr(value, "shape") else None


def _owner(key: str) -> str:
    return key.rpartition(".")[0]


def _prefixes(spare: list[str], wanted: list[str]) -> tuple[str, str]:
    """What the file's keys have in front, or lack, if that is all that parts them from the model's."""
    for longer, shorter in ((spare, wanted), (wanted, spare)):
        for key in longer[:1]:
            parts = key.split(".")
            for prefix in (".".join(parts[:count]) + "." for count in range(1, len(parts))):
                if sum(prefix + each in longer for each in shorter) * 2 > min(len(shorter), len(longer)):
                    return (prefix, "") if longer is spare else ("", prefix)
    return "", ""


def _loaded(watcher: Watcher, listed: WeakKeyDictionary[Any, int], _: Any, model: Any, params: Any) -> None:
    """`listed` has the training step at which the program last took each model's `state_dict`."""
    own = {
        f"{path}.{name}".lstrip("."): var
        for path, layer, container in watcher.layers_in(model)
        for name, var in watcher.weights_of(layer).items()
        if not container
    }
    if own and all(key in params and params[key] is var for key, var in own.items()):
        steps = watcher.steps - listed.get(model, watcher.steps)
        watcher.report("own-weights", watcher.site(), Call(model, None, watcher.site()), steps=steps)
        return
    given = {key: _shape(params[key]) for key in params.keys()}  # noqa: SIM118
    placed = {id(own[key]) for key in given if key in own and given[key] in (None, shape_of(own[key]))}
    wanted = [key for key, var in own.items() if id(var) not in placed]
    # A key may name a shared layer by another of its paths.
    spare = [key for key in given if key not in own and not _is_placed(model, key)]
    if not wanted or (not placed and len(spare) < sum(key not in own for key in given)):
        return
    # The last layer is replaced on purpose, for fine-tuning.
    last = _owner(list(own)[-1])
    body = [key for key in wanted if _owner(key) != last]
    misshapen = [key for key in (body if placed else wanted) if key in given]
    renamed = _renamed(spare, wanted, given, own)
    is_resized = len(misshapen) * 2 > len(own) or _is_inside(misshapen, own, placed)
    # Whoever means to drop a table of words takes its key out.
    layers = {path: layer for path, layer, _ in watcher.layers_in(model)}
    is_table = any(isinstance(layers[_owner(key)], watcher.jittor.nn.Embedding) for key in misshapen)
    if placed and not (renamed or is_resized or is_table or _has_other_width(wanted, given, own)):
        return
    extra, lacking = _prefixes(spare, wanted)
    inner = (key for key in spare if isinstance(params[key], dict) and not own.keys().isdisjoint(params[key]))
    key = next(iter(misshapen), None)
    watcher.report(
        "weights",
        watcher.site(),
        Call(model, None, watcher.site()),
        total=len(own),
        missed=len(wanted),
        given=len(given),
        wanted=[*dict.fromkeys([*renamed.values(), *wanted])][:_MOST_KEYS],
        spare=[*dict.fromkeys([*renamed, *spare])][:_MOST_KEYS],
        extra=extra,
        lacking=lacking,
        inner=next(inner, ""),
        misshapen=key and [key, shape_of(own[key]), given[key]],
    )


def _is_placed(model: Any, key: str) -> bool:
    for name in key.split("."):
        members = vars(model) if hasattr(model, "__dict__") else {}
        for holder in ("layers", "params"):
            if isinstance(members.get(holder), dict):
                members = {**{str(each): value for each, value in members[holder].items()}, **members}
        model = members.get(name)
    return hasattr(model, "uncertain_shape")


def _renamed(
    spare: list[str], wanted: list[str], given: dict[str, Any], own: dict[str, Any]
) -> dict[str, str]:
    """Keys of the file that fit a weight which got nothing."""
    open_keys = {
        (key.rpartition(".")[2], *shape_of(own[key])): key for key in wanted[::-1] if key not in given
    }
    pairs = ((key, open_keys.get((key.rpartition(".")[2], *(given[key] or ())))) for key in spare)
    return {key: fitting for key, fitting in pairs if fitting and len(given[key] or ()) > 1}


def _has_other_width(wanted: list[str], given: dict[str, Any], own: dict[str, Any]) -> bool:
    """Whether one layer's outputs and a later one's inputs differ from the file's alike."""
    outputs = set()
    for key in wanted:
        sizes = list(zip(shape_of(own[key]), given.get(key) or ()))
        if len(sizes) > 1 and sizes[1] in outputs:
            return True
        if len(sizes) > 1 and sizes[0][0] != sizes[0][1]:
            outputs.add(sizes[0])
    return False


def _is_inside(misshapen: list[str], own: dict[str, Any], placed: set[int]) -> bool:
    """Whether layers loaded both before and after. A first layer is changed on purpose, as a last is."""
    places = [place for place, var in enumerate(own.values()) if id(var) in placed]
    layers = {_owner(key) for key in misshapen}
    return len(layers) > 1 and sum(places[0] < list(own).index(key) < places[-1] for key in misshapen) > 2


def install(watcher: Watcher) -> None:
    module = watcher.jittor.Module
    listed: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
    watcher.after(module, "state_dict", lambda _, model: listed.update({model: watcher.steps}), is_direct)
    watcher.after(module, "load_parameters", partial(_loaded, watcher, listed))
