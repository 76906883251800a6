"""Runs under Jittor's Python: prints, as JSON lines, the ops that each program is fused into.

A row of `NAMED` gives the id in rules/facts/op-names.tsv, then expressions of `x`, a Var of shape [2,4,6,6].
`PLAIN` is everyday arithmetic: a group that it also gives names nothing. `MODELS` are kept out of the table,
and list the ids that may be found in them.
"""

import json
import re

import jittor as jt
import numpy as np

NAMED = {
    "bilinear-resize": [
        "nn.interpolate(x, size=(9, 9), mode='bilinear')",
        "nn.interpolate(x, size=(9, 9), mode='bilinear', align_corners=True)",
        "nn.interpolate(x, size=(1, 1), mode='bilinear')",
        "nn.interpolate(made(1, 1, 6, 6), size=(1, 1), mode='bilinear').stop_grad()",
    ],
    "nearest-resize": [
        "nn.interpolate(x, size=(9, 9), mode='nearest')",
        "nn.interpolate(x, size=(1, 1), mode='nearest')",
    ],
    "grid-sample": ["nn.grid_sample(x, made(2, 5, 5, 2))", "nn.grid_sample(x, made(2, 5, 5, 2), 'nearest')"],
    "max-pool": ["nn.max_pool2d(x, 2)"],
    "average-pool": ["nn.AvgPool2d(2)(x)", "nn.AdaptiveAvgPool2d(2)(x)"],
    "normalisation": [
        "layer(nn.BatchNorm(4))(x)",
        "layer(nn.BatchNorm(4, is_train=False))(x)",
        "layer(nn.LayerNorm(6))(x)",
        "layer(nn.GroupNorm(2, 4))(x)",
        "layer(nn.InstanceNorm(4))(x)",
    ],
    "softmax": ["nn.softmax(x, 1)", "nn.log_softmax(x, 1)"],
    "gelu": ["nn.gelu(x)"],
    "relu": ["nn.relu(x)"],
    "leaky-relu": ["nn.leaky_relu(x)"],
    "dropout": ["nn.dropout(x, 0.5, is_train=True)"],
    "cross-entropy": ["nn.cross_entropy_loss(made(5, 4), made(5, dtype='int32'))"],
    "binary-cross-entropy": [
        "nn.bce_loss(x, made(2, 4, 6, 6))",
        "nn.binary_cross_entropy_with_logits(x, made(2, 4, 6, 6))",
    ],
    "sgd-step": ["step(nn.SGD([x], 0.1, momentum=0.9, weight_decay=0.1), x)"],
    "adam-step": ["step(nn.Adam([x], 0.1), x)", "step(jt.optim.AdamW([x], 0.1, weight_decay=0.1), x)"],
    "rmsprop-step": ["step(nn.RMSprop([x], 0.1), x)"],
}
PLAIN = [
    "x * 2 + 1",
    "(x - made(2, 4, 6, 6)).sqr().mean()",
    "(x - x.mean([1], keepdims=True)) / 2",
    "x / x.sum(1, keepdims=True)",
    "x * made(4, 1, 1) + made(4, 1, 1)",
    "x.maximum(0.0).max(1)",
    "nn.pad(x, (1, 1, 1, 1))",
]
MODELS = {
    "normalisation relu max-pool": (
        "nn.max_pool2d(nn.relu(layer(nn.BatchNorm(4))(layer(nn.Conv(4, 4, 1))(x)) + x), 2)"
    ),
    "normalisation gelu": "nn.gelu(layer(nn.LayerNorm(6))(x * 2 + x))",
    "bilinear-resize relu": "nn.relu(nn.interpolate(x + 1, scale_factor=2, mode='bilinear'))",
    "": "((x * 3 - 1).tanh() * x.sigmoid() / (x.abs() + 1)).sum(1).sqrt()",
}

_made = []


def made(*shape, dtype="float32"):
    """An input that is already computed, so that its making is in no group."""
    var = jt.array(np.ones(shape, dtype))
    var.sync()
    _made.append(var)
    return var


def layer(module):
    jt.sync(module.parameters())
    _made.extend(each for each in module.parameters() if not each.is_stop_grad())
    return module


def step(optimizer, x):
    optimizer.backward(x * made(2, 4, 6, 6))
    jt.sync_all()
    optimizer.step()
    return x.stop_grad()


def groups(outputs):
    """The op lists that computing these runs, spelled as an execution block spells them."""
    try:
        with jt.profile_scope() as report:
            jt.sync(outputs)
    except RuntimeError as error:  # some groups fail for a bug in the fuser, and users meet just those
        yield re.findall(r"[\w.]+", re.search(r"fused_op:\((.*?)\)", str(error))[1])
        return
    for key, *_ in report[1:]:
        parts = re.split(r"opkey[0-9a-f]+:", key)[1:]
        members = [(re.match(r"\w+", part)[0], re.search(r"\bOP:(\w+)", part)) for part in parts]
        if members:
            yield [f"{family}.{member[1]}" if member else family for family, member in members]


def record(kind, name, expression):
    del _made[:]
    y = eval(expression, {**globals(), "nn": jt.nn, "x": made(2, 4, 6, 6)})
    found = [("forward", ops) for ops in groups([y])]
    if not y.is_stop_grad():
        wanted = [var for var in _made if var.dtype == "float32"]
        product = y * made(*y.shape)
        found += [("gradient", ops) for ops in groups(jt.grad(product, wanted))]
    for direction, ops in found:
        print("GROUP", json.dumps([jt.__version__, kind, name, direction, ops]), flush=True)


if __name__ == "__main__":
    for name, expressions in NAMED.items():
        for expression in expressions:
            record("named", name, expression)
    for expression in PLAIN:
        record("plain", "", expression)
    for names, expression in MODELS.items():
        record("model", names, expression)
