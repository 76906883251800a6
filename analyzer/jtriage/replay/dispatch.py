"""Sends a call or an attribute to the part of the replay that knows that kind of value."""

from math import prod

from jtriage.replay import (
    arrays,
    datasets,
    functions,
    imports,
    layers,
    objects,
    pictures,
    standard,
    variables,
)
from jtriage.replay.classes import Super, own_method
from jtriage.replay.pictures import Picture
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import derived
from jtriage.replay.trace import Argument
from jtriage.replay.values import (
    UNKNOWN,
    Class,
    External,
    Function,
    Instance,
    Layer,
    Method,
    Opened,
    Scope,
    Site,
    Tensor,
    Value,
)

_GENERATORS = frozenset({"numpy.random.RandomState", "numpy.random.default_rng"})


def attribute(run: Run, value: Value, name: str, site: Site) -> Value:
    match value:
        case Instance():
            return objects.attribute(run, value, name, site)
        case Tensor():
            return (variables.attribute if value.is_var else _array_attribute)(run, value, name, site)
        case External() | Scope():
            return _member(run, value, name)
        case Class():
            return objects.class_attribute(run, value, name, site)
        case Super():
            return objects.super_attribute(run, value, name, site)
        case Picture():
            return pictures.attribute(value, name)
        case Opened() if name == "read":
            return standard.Partial(External("builtins.open"), (Argument(value.file),))
        case Function() if name == "__name__":
            return getattr(value.node, "name", "<lambda>")
        case dict() if name in value and not hasattr(dict, name):
            return value[name]  # settings are often a dict that takes a dot
        case str() | list() | tuple() | dict() | set():
            return Method(value, name)
    return UNKNOWN


def _member(run: Run, holder: External | Scope, name: str) -> Value:
    if isinstance(holder, External) and name == "__name__":
        return holder.name.rpartition(".")[2]
    found = imports.member(run, holder, name)
    if not isinstance(found, External):
        return found
    # A flag, a version or a setting of the process has a value, and that is not known.
    is_state = found.name.startswith(("jittor.flags.", "sys.argv", "os.environ")) or name in _STATE
    return UNKNOWN if is_state else standard.CONSTANTS.get(found.name, found)


_STATE = frozenset({"has_cuda", "world_size", "__version__", "platform"})


def _array_attribute(run: Run, array: Tensor, name: str, site: Site) -> Value:
    if name == "T":
        return _method(run, array, "transpose", Call.of(site))
    known = {"shape": array.sizes(), "ndim": len(array.shape), "dtype": array.dtype}
    if name == "size":
        return derived(prod(array.shape), site, *array.sizes())
    return known.get(name, Method(array, name))


def call(run: Run, function: Value, given: Call) -> Value:
    run.spend()
    match function:
        case Method(receiver, Function() as defined):
            return functions.invoke(run, defined, Call(given.site, (Argument(receiver), *given.arguments)))
        case Method(receiver, str(name)):
            return _method(run, receiver, name, given)
        case External(name):
            return _external(run, function, name, given)
        case Function():
            return functions.invoke(run, function, given)
        case Class():
            return objects.instantiate(run, function, given)
        case Instance():
            return _call_instance(run, function, given)
        case standard.Partial(inner, arguments):
            return run.call(inner, Call(given.site, (*arguments, *given.arguments)))
    return UNKNOWN


def _call_instance(run: Run, instance: Instance, given: Call) -> Value:
    if own := own_method(instance, "__call__"):
        return run.call(own, given)
    if isinstance(instance, Layer):
        return layers.call(run, instance, given)
    if instance.made and instance.cls.name.startswith("jittor.transform."):
        return pictures.transformed(run, instance, given)
    return UNKNOWN


def _method(run: Run, receiver: Value, name: str, given: Call) -> Value:
    match receiver:
        case Tensor(is_var=True):
            return variables.method(run, name, given.on(receiver))
        case Tensor():
            return _numpy(run, f"numpy.ndarray.{name}", given.on(receiver))
        case Layer():
            return layers.method(run, receiver, name, given)
        case Instance():
            return _instance_method(run, receiver, name, given)
        case Class() if name == "apply":
            return run.call(objects.instantiate(run, receiver, Call.of(given.site)), given)
        case Class():
            return _method(run, given.args[0], name, given.rest())
        case Picture():
            return pictures.method(receiver, name, given)
    return standard.method(run, receiver, name, given)


def _instance_method(run: Run, instance: Instance, name: str, given: Call) -> Value:
    if datasets.is_dataset(instance.cls):
        return datasets.method(run, instance, name, given)
    if instance.cls == External("argparse.ArgumentParser"):
        return standard.parser_method(run, instance, name, given)
    if name == "__iter__":
        return list(instance.attrs.values())
    return instance.attrs.get(given.get(0), UNKNOWN) if name == "get" else UNKNOWN


def _external(run: Run, function: External, name: str, given: Call) -> Value:
    if name in ("builtins.abs", "builtins.round") and isinstance(given.get(0), Tensor):
        return _method(run, given.args[0], name.rpartition(".")[2], given.rest())
    if builtin := standard.FUNCTIONS.get(name):
        return builtin(run, given)
    if name.startswith("jittor."):
        return _jittor(run, function, name, given)
    if name.startswith("numpy."):
        return External("numpy.random") if name in _GENERATORS else _numpy(run, name, given)
    if name in ("PIL.Image.open", "PIL.Image.fromarray"):
        return pictures.picture(given.get(0))
    return pictures.blank(given) if name == "PIL.Image.new" else UNKNOWN


def _numpy(run: Run, name: str, given: Call) -> Value:
    short, first = name.rpartition(".")[2], given.get(0)
    if isinstance(first, Picture):
        given = Call(given.site, (Argument(first.pixels()), *given.arguments[1:]))
    elif _is_on_numbers(short, given):
        return standard.FUNCTIONS[f"math.{short}"](run, given)
    return arrays.stepped(run, name, given, lambda: arrays.applied(run, short, given))


def _is_on_numbers(name: str, given: Call) -> bool:
    """Then the value matters, as in `int(np.prod(shape))`."""
    is_plain = f"math.{name}" in standard.FUNCTIONS and standard.is_literal(given.args) and not given.kwargs
    return is_plain and (name == "prod" or not isinstance(given.get(0), list | tuple))


def _jittor(run: Run, function: External, name: str, given: Call) -> Value:
    short = name.rpartition(".")[2]
    if short in ("__init__", "execute") and isinstance(given.get(0), Instance):
        return _method(run, given.args[0], short, given.rest())
    if layers.builtin_of(function) is not None or datasets.is_dataset(function):
        return objects.instantiate(run, function, given)
    if short == "DataLoader" and isinstance(dataset := given.get(0, "dataset"), Instance):
        dataset.attrs |= given.kwargs
        return dataset
    if name.startswith("jittor.transform."):
        transform = Instance(function, made=given.site, arguments=given.arguments)
        return pictures.transformed(run, transform, given) if short.islower() else transform
    if name.startswith(("jittor.optim.", "jittor.lr_scheduler.")) or short in layers.OPTIMIZERS:
        return UNKNOWN
    return variables.function(run, name, given)
