"""Lengths, items and truth of values, and Python's own indexing."""

from jtriage.replay.classes import own_method
from jtriage.replay.run import MAX_ITEMS, Call, Run
from jtriage.replay.values import (
    SOME_FLOAT,
    SOME_INT,
    UNKNOWN,
    Instance,
    Layer,
    Number,
    Series,
    Shape,
    Site,
    Tensor,
    Unknown,
    Value,
    number,
)

#: A longer series is not turned into a list.
LISTED = 512


def vague(value: Value) -> Value:
    """What stands for its like in the iterations that were left out: the same shapes, and no contents."""
    if isinstance(value, bool | str):
        return UNKNOWN
    if isinstance(value, int | float):
        return SOME_INT if isinstance(value, int) else SOME_FLOAT
    if type(value) in (list, tuple) and len(value) <= LISTED:
        return type(value)(item if isinstance(item, list | tuple) else vague(item) for item in value)
    return value


def series(run: Run, value: Value, site: Site) -> Series:
    """What a loop over the value gives."""
    if isinstance(value, Series):
        return value
    if isinstance(value, range):
        return Series(len(value), value.__getitem__)
    if isinstance(value, list | tuple | dict | set | str):
        items = list(value)
        run.spend(len(items) // 100)
        if id(value) in run.open_ended:
            return Series(None, lambda _: items[0] if items else UNKNOWN)
        return Series(len(items), items.__getitem__)
    if isinstance(value, Tensor) and value.shape:
        return Series(value.size(0), lambda index: run.operate("getitem", Call.of(site, value, index)))
    if isinstance(value, Instance):
        return _instance_series(run, value, site)
    return Series(None, lambda _: UNKNOWN)


def _instance_series(run: Run, value: Instance, site: Site) -> Series:
    items = run.call(run.attribute(value, "__iter__", site), Call.of(site))
    if following := own_method(items, "__next__"):
        return Series(None, lambda _: run.call(following, Call.of(site)), batches=True)
    if items is UNKNOWN and own_method(value, "__getitem__"):
        count = length(run, value, site)
        return Series(_known(count), lambda index: run.operate("getitem", Call.of(site, value, index)))
    return series(run, UNKNOWN if isinstance(items, Instance) else items, site)


def _known(count: Value) -> int | None:
    return count if isinstance(count, int) else None


def listed(run: Run, value: Value, site: Site) -> list[Value] | None:
    """All the items, if their number is known and small."""
    if isinstance(value, list | tuple) and id(value) not in run.open_ended:
        run.spend(len(value) // 100)
        return list(value)
    items = series(run, value, site)
    if items.length is None or items.length > LISTED or items.batches:
        return None
    run.spend(items.length // 10)
    return [items.item(index) for index in range(items.length)]


def length(run: Run, value: Value, site: Site) -> Value:
    if isinstance(value, Tensor):
        return value.size(0)
    if isinstance(value, Instance):
        count = run.call(run.attribute(value, "__len__", site), Call.of(site))
    elif isinstance(value, Series):
        count = value.length
    else:
        count = None if isinstance(value, Unknown) or id(value) in run.open_ended else len(value)
    return count if isinstance(count, int) else SOME_INT


def truth(run: Run, value: Value) -> bool | None:
    if isinstance(value, Unknown | Tensor) or id(value) in run.open_ended:
        return None
    if isinstance(value, Series):
        return None if value.length is None else value.length > 0
    if isinstance(value, Layer) and value.builtin == "Sequential":
        return bool(value.children)
    return bool(value)


def item(run: Run, call: Call) -> Value:
    """`container[index]`, of anything but a tensor or an instance."""
    container, index = call.args
    if isinstance(container, dict):
        return container.get(index, UNKNOWN)
    if isinstance(container, Series) or id(container) in run.open_ended:
        return _series_item(series(run, container, call.site), index)
    if isinstance(index, Unknown | Tensor) and isinstance(container, list) and container:
        return UNKNOWN if isinstance(container[0], Layer) else vague(container[0])
    is_sequence = isinstance(container, list | tuple)
    if is_sequence and isinstance(index, int) and not -len(container) <= index < len(container):
        return run.fail(run.step("python", "index", call))
    found = container[index]
    return Shape(found) if isinstance(container, Shape) and isinstance(index, slice) else found


def _series_item(items: Series, index: Value) -> Value:
    if not isinstance(index, slice):
        if isinstance(index, int) and items.length:
            return items.item(index % items.length)
        return vague(items.item(0))
    if items.length is None or any(isinstance(end, Unknown) for end in (index.start, index.stop, index.step)):
        return Series(None, items.item)
    chosen = range(items.length)[index]
    return Series(len(chosen), lambda position: items.item(chosen[position]))


def repeated(items: Value, count: int) -> Value:
    if len(items) * count <= MAX_ITEMS:
        return items * count
    return Series(len(items) * count, lambda index: items[index % len(items)])


def derived(value: Value, site: Site, *operands: Value) -> Value:
    """A result, linked to the numbers that it was computed from."""
    if type(value) is not int:
        return value
    return number(value, site, tuple(operand for operand in operands if isinstance(operand, Number)))
