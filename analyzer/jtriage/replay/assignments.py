"""Binds a value to a target. Where the value is unknown, the snapshot may tell what it was."""

import ast

from jtriage.replay import objects, variables
from jtriage.replay.record import is_incomplete
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import listed
from jtriage.replay.trace import Argument
from jtriage.replay.values import UNKNOWN, Instance, Layer, Opened, Scope, Site, Tensor, Unknown, Value


def assign(run: Run, target: ast.expr, value: Value, scope: Scope, source: ast.expr | None) -> None:
    if isinstance(target, ast.Name):
        _bind(run, target, value, scope, source)
    elif isinstance(target, ast.Attribute):
        holder = run.evaluate(target.value, scope)
        objects.set_attribute(run, holder, target.attr, value)
    elif isinstance(target, ast.Subscript):
        _store(run, target, Argument(value, source), scope)
    elif isinstance(target, ast.Tuple | ast.List):
        for part, item in zip(
            target.elts, _unpacked(run, target, Argument(value, source), scope), strict=True
        ):
            assign(run, part.value if isinstance(part, ast.Starred) else part, item, scope, None)


def _bind(run: Run, target: ast.Name, value: Value, scope: Scope, source: ast.expr | None) -> None:
    name = target.id
    is_open = (isinstance(value, Unknown) and not isinstance(value, Opened)) or id(value) in run.open_ended
    if is_open or (isinstance(value, dict | list | tuple) and len(value) < 64 and is_incomplete(value)):
        recorded = run.record.assigned(scope, name, target.lineno)
        if recorded is not None and run.record.decide(("name", scope.file, target.lineno, name), True, False):
            revived = run.revive(recorded)
            if isinstance(value, dict) and isinstance(revived, dict) and not is_open:
                value.update({key: revived[key] for key in revived if is_incomplete(value.get(key))})
            else:
                value = revived
                if source is not None:
                    run.record.learn(Site(source, scope), recorded)
    if isinstance(value, Layer) and value.parent is None and not value.key:
        value.key = name
    (scope.shared.get(name, scope) if scope.shared else scope).variables[name] = value


def _store(run: Run, target: ast.Subscript, value: Argument, scope: Scope) -> None:
    holder, index = run.evaluate(target.value, scope), run.evaluate(target.slice, scope)
    call = Call(Site(target, scope), (Argument(holder, target.value), Argument(index, target.slice), value))
    if isinstance(holder, Tensor):
        if holder.is_var:
            variables.function(run, "jittor.Var.__setitem__", call)
    elif isinstance(holder, Instance):
        run.call(run.attribute(holder, "__setitem__", call.site), call.rest())
    elif isinstance(holder, dict) and isinstance(index, Unknown):
        run.open_ended[id(holder)] = holder
    elif isinstance(holder, dict) or (isinstance(holder, list) and not isinstance(index, Unknown)):
        if isinstance(holder, dict) and index not in holder:
            run.appended.append((holder, None))
        holder[index] = value.value


def _unpacked(run: Run, target: ast.Tuple | ast.List, given: Argument, scope: Scope) -> list[Value]:
    site, names = Site(target, scope), len(target.elts)
    star = next((i for i, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
    value, call = given.value, Call(site, (given, Argument(names)))
    if isinstance(value, Tensor) and value.shape and star is None:
        step = run.step("python", "unpack", call)
        if value.shape[0] != names:
            return [run.fail(step)] * names
        row = value.shape[1:] or ((1,) if value.is_var else ())
        return list(
            run.give(step, [Tensor(value.dtype, row, value.is_var) if row else UNKNOWN for _ in range(names)])
        )
    items = listed(run, value, site)
    if items is None:
        run.unknowns += 1
        return [UNKNOWN] * names
    if len(items) != names if star is None else len(items) < names - 1:
        return [run.fail(run.step("python", "unpack", call))] * names
    if star is not None:
        end = len(items) - (names - 1 - star)
        items[star:end] = [items[star:end]]
    return items
