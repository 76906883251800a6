"""Jittor's `Dataset`: its settings, and the batches that it makes of the program's samples."""

from jtriage.replay.arrays import array, as_array
from jtriage.replay.classes import foreign_bases, own_method
from jtriage.replay.engine_calls import NARROWED
from jtriage.replay.pictures import Picture
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import derived
from jtriage.replay.values import (
    SOME_INT,
    UNKNOWN,
    Class,
    External,
    Instance,
    Series,
    Site,
    Tensor,
    Value,
    number,
)

_SETTINGS = {"batch_size": 16, "shuffle": False, "drop_last": False, "num_workers": 0}
#: Jittor's ready-made ones: the picture that each gives, and its constructor's parameters.
_READY = {
    "MNIST": (Picture(28, 28, 3), ("data_root", "train", "download", "batch_size", "shuffle", "transform")),
    "CIFAR10": (Picture(32, 32, 3), ("root", "train", "transform")),
    "CIFAR100": (Picture(32, 32, 3), ("root", "train", "transform")),
    "ImageFolder": (Picture(channels=3), ("root", "transform")),
}
_KINDS = frozenset({"Dataset", "VarDataset", "TensorDataset", *_READY})


def _kind(cls: Class | External) -> str | None:
    names = (name.rpartition(".")[2] for name in foreign_bases(cls) if name.startswith("jittor.dataset"))
    return next((name for name in names if name in _KINDS), None)


def is_dataset(cls: Class | External) -> bool:
    return _kind(cls) is not None


def has_method(name: str) -> bool:
    return name in ("__init__", "set_attrs", "__len__", "__batch_len__", "__iter__", "__getitem__")


def method(run: Run, dataset: Instance, name: str, call: Call) -> Value:
    if name == "set_attrs":
        dataset.attrs |= call.kwargs
        return dataset
    if name == "__init__":
        return _initialise(dataset, call)
    if name == "__getitem__":
        return _sample(run, dataset, call)
    batches = _batches(run, dataset, call.site)
    return batches if name == "__iter__" else SOME_INT if batches.length is None else batches.length


def _initialise(dataset: Instance, call: Call) -> None:
    kind = _kind(dataset.cls)
    dataset.attrs |= {**_SETTINGS, "total_len": None, "dataset": dataset}
    if kind in _READY:
        dataset.attrs |= {"total_len": SOME_INT, "transform": None}
    if kind in ("VarDataset", "TensorDataset"):
        first = call.get(0)
        dataset.attrs |= {
            "args": call.args,
            "total_len": first.size(0) if isinstance(first, Tensor) else SOME_INT,
        }
    else:
        names = _READY[kind][1] if kind in _READY else _SETTINGS
        dataset.attrs |= dict(zip(names, call.args, strict=False)) | call.kwargs


def _sample(run: Run, dataset: Instance, call: Call) -> Value:
    kind = _kind(dataset.cls)
    if kind not in _READY:
        return [
            run.operate("getitem", Call.of(call.site, each, call.get(0))) for each in dataset.attrs["args"]
        ]
    image: Value = _READY[kind][0]
    if (transform := dataset.attrs.get("transform")) is not None:
        image = run.call(transform, Call.of(call.site, image))
    if kind == "MNIST":
        image = run.call(
            Instance(External("jittor.transform.ToTensor"), made=call.site), Call.of(call.site, image)
        )
    return image, SOME_INT


def _batches(run: Run, dataset: Instance, site: Site) -> Series:
    size, total = dataset.attrs.get("batch_size"), dataset.attrs.get("total_len")
    if total is None and (counter := own_method(dataset, "__len__")):
        total = run.call(counter, Call.of(site))
    if not isinstance(size, int) or size < 1:
        return Series(None, lambda _: UNKNOWN, batches=True)
    if not isinstance(total, int) or dataset.attrs.get("sampler") is not None:
        return Series(None, lambda _: _batch(run, dataset, range(size), size, site), batches=True)
    count = total // size if dataset.attrs.get("drop_last") is True else -(-total // size)

    def batch(index: int) -> Value:
        indices = range(total)[index * size : (index + 1) * size]
        own = size if len(indices) == size else derived(len(indices), site, total, size)
        return _batch(run, dataset, indices, own, site)

    return Series(count, batch, batches=True)


def _batch(run: Run, dataset: Instance, indices: range, size: int, site: Site) -> Value:
    """The first sample and the last speak for all, unless it was in stacking them that the program failed."""
    getter = run.attribute(dataset, "__getitem__", site)
    is_ragged = any(frame.function == "collate_batch" for frame in run.record.snapshot.frames)
    chosen = indices if is_ragged else sorted({indices[0], indices[-1]})
    samples = [run.call(getter, Call.of(site, number(index, None))) for index in chosen]
    if collate := own_method(dataset, "collate_batch"):
        made = run.call(collate, Call.of(site, [*[samples[0]] * (size - 1), samples[-1]]))
        return _collated(run, dataset, [made], None, site)
    return _collated(run, dataset, samples, size, site)


def _collated(run: Run, dataset: Instance, samples: list[Value], size: int | None, site: Site) -> Value:
    """The samples' fields as Vars, stacked to that size unless the program has stacked them."""
    first = samples[0]
    if isinstance(first, dict):
        return {key: _collated(run, dataset, [each[key] for each in samples], size, site) for key in first}
    if isinstance(first, list | tuple):
        return [_collated(run, dataset, list(field), size, site) for field in zip(*samples, strict=False)]
    fields = [as_array(run, each.pixels() if isinstance(each, Picture) else each) for each in samples]
    known = [field for field in fields if field is not None]
    if len(known) < len(fields) or (size is None and not known[0].shape):
        return first if size is None else UNKNOWN
    odd = [field for field in known if field.shape != known[0].shape][:1]
    step = run.step("batch", "jittor.dataset.Dataset", Call.of(site, dataset, known[0], size, *odd))
    if odd:
        return run.fail(step)
    batch = array(known[0].dtype, known[0].shape if size is None else (size, *known[0].shape))
    if dataset.attrs.get("keep_numpy_array") is not True:
        batch.dtype, batch.is_var = NARROWED.get(batch.dtype, batch.dtype), True
    return run.give(step, batch)
