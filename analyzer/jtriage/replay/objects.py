"""The program's classes and their instances: defining, constructing, and reading and writing attributes."""

import ast

from jtriage.replay import datasets, layers, twins
from jtriage.replay.classes import Super, definer, foreign_bases, linearised, own_method
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import listed
from jtriage.replay.trace import Argument
from jtriage.replay.values import (
    UNKNOWN,
    Class,
    External,
    Function,
    Instance,
    Layer,
    Method,
    Scope,
    Site,
    Unknown,
    Value,
)


def arguments(run: Run, node: ast.Call, scope: Scope) -> Call:
    """The keyword "**" stands for keywords that are not known."""
    site, given = Site(node, scope), []
    for arg in node.args:
        if isinstance(arg, ast.Starred):
            items = listed(run, run.evaluate(arg.value, scope), site)
            given += [Argument(item, arg) for item in ([UNKNOWN] if items is None else items)]
        else:
            given.append(Argument(run.evaluate(arg, scope), arg))
    for keyword in node.keywords:
        value = run.evaluate(keyword.value, scope)
        if isinstance(value, Instance) and not keyword.arg:
            value = value.attrs
        entries = (
            {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {"**": UNKNOWN}
        )
        given += [Argument(entry, keyword.value, str(name)) for name, entry in entries.items()]
    return Call(site, given)


def define_class(run: Run, node: ast.ClassDef, scope: Scope) -> Class:
    bases = [run.evaluate(base, scope) for base in node.bases]
    ancestors = linearised([base if isinstance(base, Class | External) else UNKNOWN for base in bases])
    body = Scope(scope.file, node.name, node, outer=scope, call=scope.call, users=scope.users)
    run.execute(node.body, body)
    inherited = [name for base in reversed(ancestors) if isinstance(base, Class) for name in base.fields]
    annotated = [
        s.target.id for s in node.body if isinstance(s, ast.AnnAssign) and isinstance(s.target, ast.Name)
    ]
    cls = Class(node.name, scope.file, body.variables, ancestors, tuple(dict.fromkeys(inherited + annotated)))
    cls.is_record = External("typing.NamedTuple") in ancestors or any(
        isinstance(base, Class) and base.is_record for base in ancestors
    )
    for value in cls.attrs.values():
        if isinstance(value, Function) and value.owner is None:
            value.owner = cls
    return cls


def instantiate(run: Run, cls: Class | External, call: Call) -> Instance:
    builtin = layers.builtin_of(cls)
    instance = Instance(cls) if builtin is None else Layer(cls, builtin=builtin)
    if isinstance(instance, Layer):
        call = twins.pair(run, instance, call)
    construct(run, instance, call)
    return instance


def construct(run: Run, instance: Instance, call: Call) -> None:
    instance.made, instance.arguments = call.site, call.arguments
    instance.variables = call.site.scope.variables.copy()
    outer = run.layer
    if isinstance(instance, Layer):
        run.layers.append(instance)
        run.layer = instance
    try:
        if (
            isinstance(instance.cls, Class)
            and instance.cls.is_record
            and not own_method(instance, "__init__")
        ):
            _fill_fields(run, instance, instance.cls, call)
        else:
            run.call(attribute(run, instance, "__init__", call.site), call)
    finally:
        run.layer = outer
    if isinstance(instance, Layer):
        twins.pair_children(run, instance)


def _fill_fields(run: Run, instance: Instance, cls: Class, call: Call) -> None:
    for position, name in enumerate(cls.fields):
        default = UNKNOWN if "**" in call.kwargs else attribute(run, instance, name, call.site)
        set_attribute(run, instance, name, call.get(position, name, default))
    if finish := own_method(instance, "__post_init__"):
        run.call(finish, Call.of(call.site))


def attribute(run: Run, instance: Instance, name: str, site: Site, after: Class | None = None) -> Value:
    if after is None and name in instance.attrs:
        return instance.attrs[name]
    if owner := definer(instance.cls, name, after):
        return _bind(run, owner.attrs[name], instance, instance.cls, site)
    if name == "__class__":
        return instance.cls
    if name == "__dict__":
        return instance.attrs
    if _has_foreign_method(instance, name):
        return Method(instance, name)
    if not name.startswith("__") and (fallback := own_method(instance, "__getattr__")):
        return run.call(fallback, Call.of(site, name))
    if isinstance(instance, Layer) and (known := layers.attribute(instance, name)) is not UNKNOWN:
        return known
    return _recorded(run, instance, name)


def _has_foreign_method(instance: Instance, name: str) -> bool:
    if isinstance(instance, Layer):
        return layers.has_method(instance, name)
    if datasets.is_dataset(instance.cls):
        return datasets.has_method(name)
    if isinstance(instance.cls, Class):
        return name == "__iter__" and instance.cls.is_record
    return instance.cls.name == "argparse.ArgumentParser" or name == "get"


def _recorded(run: Run, instance: Instance, name: str) -> Value:
    if isinstance(instance, Layer):
        return twins.attribute(run, instance, name)
    site = instance.made
    question = ("attribute", site and (site.file, site.line), instance.type, name)
    found = None if run.record.is_settled else run.record.attribute(instance.type, instance.attrs, name)
    found = run.record.decide(question, found, None)
    return UNKNOWN if found is None else run.revive(found)


def class_attribute(run: Run, cls: Class, name: str, site: Site) -> Value:
    if owner := definer(cls, name):
        return _bind(run, owner.attrs[name], None, cls, site)
    if name == "__name__":
        return cls.name
    is_inherited = name == "__init__" or (name == "apply" and "jittor.Function" in foreign_bases(cls))
    return Method(cls, name) if is_inherited else UNKNOWN


def super_attribute(run: Run, proxy: Super, name: str, site: Site) -> Value:
    if isinstance(proxy.receiver, Instance):
        return attribute(run, proxy.receiver, name, site, proxy.cls)
    return UNKNOWN


def _bind(run: Run, value: Value, instance: Instance | None, cls: Class | External, site: Site) -> Value:
    if not isinstance(value, Function) or value.kind == "static":
        return value
    if value.kind == "class":
        return Method(cls, value)
    if instance is None:
        return value
    return run.call(value, Call.of(site, instance)) if value.kind == "property" else Method(instance, value)


def set_attribute(run: Run, holder: Value, name: str, value: Value) -> None:
    if isinstance(holder, Instance) and isinstance(value, Unknown):
        recorded = _recorded(run, holder, name)
        value = value if recorded is UNKNOWN else recorded
    if isinstance(holder, Instance | Class):
        holder.attrs[name] = value
    elif isinstance(holder, Scope):
        holder.variables[name] = value
    elif isinstance(holder, dict):
        holder[name] = value
    if isinstance(holder, Layer):
        layers.adopt(holder, name, value)
