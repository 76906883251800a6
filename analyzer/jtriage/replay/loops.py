"""Runs the iterations of a loop that matter: all that differ, and of the rest the first and the last."""

import ast
from collections.abc import Callable, Hashable

from jtriage.replay.run import MAX_ITEMS, Flow, Jump, Returned, Run
from jtriage.replay.sequences import series, truth, vague
from jtriage.replay.values import UNKNOWN, Scope, Series, Site, Tensor, Value

#: A loop is cut after this many iterations, unless it builds layers.
_MOST = 64
#: Inside a layer, a loop of no more than this runs whole, since any of its iterations may be special.
_SHORT = 16


class _Iteration:
    """What one pass through the body did."""

    def __init__(self, run: Run, scope: Scope) -> None:
        self._run, self._scope = run, scope
        self._before = scope.variables.copy()
        self._steps, self._layers = len(run.steps), len(run.layers)
        self._appended, self._data_loops = len(run.appended), run.data_loops

    @property
    def built_layers(self) -> bool:
        return len(self._run.layers) > self._layers and not any(
            step.layer for step in self._run.steps[self._steps :]
        )

    @property
    def was_epoch(self) -> bool:
        return self._run.data_loops > self._data_loops

    def signature(self) -> list[Hashable]:
        steps = self._run.steps[self._steps :]
        return [(step.node, step.layer, *(x.shape for x in step.outputs)) for step in steps]

    def stand_for(self, skipped: int | None) -> None:
        """Leaves things as though that many more like it had run."""
        run, variables = self._run, self._scope.variables
        grown: dict[int, tuple[Value, list[Value]]] = {}
        for items, item in run.appended[self._appended :]:
            grown.setdefault(id(items), (items, []))[1].append(vague(item))
        for items, more in grown.values():
            if skipped is None or isinstance(items, dict) or len(items) + skipped * len(more) > MAX_ITEMS:
                run.open_ended[id(items)] = items
            else:
                items += more * skipped
                run.spend(skipped * len(more) // 100)
                run.appended += [(items, item) for item in more * skipped]
        for name, old in self._before.items():
            new = variables.get(name)
            if isinstance(new, int | float) and isinstance(old, int | float) and new != old:
                variables[name] = vague(new)
            elif isinstance(new, Tensor) and isinstance(old, Tensor) and new.shape != old.shape and skipped:
                variables[name] = UNKNOWN


def repeat(
    run: Run, items: Series, scope: Scope, body: Callable[[Value], Flow], wanted: int | None = None
) -> Flow:
    """`wanted` is an iteration that must not be left out."""
    run.data_loops += items.batches
    count, index, previous = items.length, 0, None
    while count is None or index < count:
        run.spend()
        iteration = _Iteration(run, scope)
        flow = body(items.item(index))
        if flow is Jump.BREAK or isinstance(flow, Returned):
            return flow
        if count is None:
            iteration.stand_for(None)
            break
        following = index + 1
        signature = iteration.signature()
        if following < count and _is_routine(
            run, items, iteration, following, bool(signature) and signature == previous
        ):
            last = count if iteration.was_epoch else count - 1
            following = wanted if wanted is not None and index < wanted < last else last
            if following > index + 1:
                iteration.stand_for(following - index - 1)
        index, previous = following, signature
    return None


def _is_routine(run: Run, items: Series, iteration: _Iteration, done: int, is_repeat: bool) -> bool:
    count = items.length or 0
    if items.batches or iteration.was_epoch:
        return True
    if iteration.built_layers or (run.layer is not None and count <= _SHORT):
        return False
    return is_repeat or done >= _MOST or (count > _MOST and done > 1 and run.layer is None)


def run_for(run: Run, node: ast.For, scope: Scope) -> Flow:
    iterable = run.evaluate(node.iter, scope)
    items = series(run, iterable, Site(node.iter, scope))

    def body(item: Value) -> Flow:
        run.assign(node.target, item, scope)
        return run.execute(node.body, scope)

    flow = repeat(run, items, scope, body, _recorded_index(run, node, iterable, scope))
    if flow is None:
        return run.execute(node.orelse, scope)
    return flow if isinstance(flow, Returned) else None


def _recorded_index(run: Run, node: ast.For, iterable: Value, scope: Scope) -> int | None:
    """The iteration in which the program failed, where a counter tells."""
    counter = node.target.elts[0] if isinstance(node.target, ast.Tuple) and node.target.elts else node.target
    if not isinstance(counter, ast.Name) or not run.record.is_on_stack(Site(node, scope)):
        return None
    value = run.record.assigned(scope, counter.id, counter.lineno)
    if type(value) is not int:
        return None
    return iterable.index(value) if isinstance(iterable, range) and value in iterable else value


def run_while(run: Run, node: ast.While, scope: Scope) -> Flow:
    for done in range(1, _MOST + 1):
        holds = truth(run, run.evaluate(node.test, scope))
        if holds is False:
            return run.execute(node.orelse, scope)
        iteration, guesses = _Iteration(run, scope), run.guesses
        flow = run.execute(node.body, scope)
        if flow is Jump.BREAK or isinstance(flow, Returned):
            return flow if isinstance(flow, Returned) else None
        is_training = run.layer is None and done > 1 and bool(iteration.signature())
        may_end = holds is None or (isinstance(node.test, ast.Constant) and run.guesses > guesses)
        if may_end or done == _MOST or iteration.was_epoch or is_training:
            iteration.stand_for(None)
            break
    return None


def comprehend(
    run: Run, clauses: list[ast.comprehension], scope: Scope, element: Callable[[Scope], Value]
) -> list[Value]:
    # Its steps and layers belong to the enclosing function, whose names it sees.
    inner = Scope(
        scope.file,
        scope.function,
        scope.node,
        scope.variables.copy(),
        scope.outer or scope,
        scope.call,
        scope.layer,
        scope.users,
        scope.method,
    )
    made: list[Value] = []

    def enter(depth: int) -> None:
        if depth == len(clauses):
            run.append(made, element(inner), is_sure=True)
            return
        clause = clauses[depth]

        def body(item: Value) -> None:
            run.assign(clause.target, item, inner)
            for test in clause.ifs:
                holds = truth(run, run.evaluate(test, inner))
                if holds is False:
                    return
                if holds is None:
                    run.open_ended[id(made)] = made
            enter(depth + 1)

        repeat(run, series(run, run.evaluate(clause.iter, inner), Site(clause.iter, inner)), inner, body)

    enter(0)
    return made
