"""Runs snippets in one framework: `worker.py torch|jittor`, with a JSON list of them on standard input."""

import ast
import json
import math
import sys

import numpy as np

MARK = "@@result "


def framework(name, code):
    if name == "torch":
        import torch

        names = {"torch": torch, "F": torch.nn.functional, "data": torch.utils.data}
        names |= {"lr_scheduler": torch.optim.lr_scheduler, "DataLoader": torch.utils.data.DataLoader}
        if "transforms" in code or "models" in code:  # torchvision is most of the start-up
            from torchvision import models, transforms

            names |= {"transforms": transforms, "models": models}
        return torch, torch.tensor, names
    import jittor as jt
    from jittor import dataset, lr_scheduler, models, transform

    jt.flags.no_fuse = 1  # single operators are compiled once, and serve every snippet
    names = {"jt": jt, "F": jt.nn, "transforms": transform, "transform": transform}
    names |= {"data": dataset, "models": models}
    return jt, jt.array, names | {"lr_scheduler": lr_scheduler, "DataLoader": dataset.DataLoader}


def arrays():
    random = np.random.RandomState(0)
    shapes = {
        "x": (3, 4),
        "y": (3, 4),
        "w": (4, 3),
        "v": (4,),
        "sq": (3, 3),
        "seq": (2, 3, 4),
        "im": (2, 3, 4, 4),
    }
    found = {name: random.randn(*shape).astype("float32") for name, shape in shapes.items()}
    found["p"] = random.uniform(0.1, 0.9, (3, 4)).astype("float32")
    found["mask"] = found["x"] > 0
    found["labels"] = np.array([1, 0, 3])
    found["idx"] = np.array([[0, 1, 2, 0], [2, 0, 1, 1], [0, 2, 0, 2]])
    found["ints"] = np.array([-7, -2, 3, 8])
    return found


def namespace(module, tensor, names):
    def fill(layer):
        for name, parameter in layer.named_parameters():
            if "running_" not in name:
                random = np.random.RandomState(sum(name.encode()))
                value = tensor(random.uniform(-0.5, 0.5, tuple(parameter.shape)).astype("float32"))
                if module.__name__ == "torch":
                    parameter.data.copy_(value)
                else:
                    parameter.assign(value)
        return layer

    def fit(layer, optimizer):
        for _ in range(3):
            loss = (layer(tensor(arrays()["x"])) ** 2).mean()
            optimizer.zero_grad()
            loss.backward() if module.__name__ == "torch" else optimizer.backward(loss)
            optimizer.step()
        return layer.bias

    def rates(optimizer, scheduler):
        seen = []
        for _ in range(6):
            seen.append(optimizer.param_groups[0].get("lr", optimizer.defaults["lr"]))
            scheduler.step()
        return seen

    from PIL import Image

    pixels = np.random.RandomState(1).randint(0, 256, (6, 8, 3)).astype("uint8")
    found = {"np": np, "math": math, "nn": module.nn, "init": module.nn.init, "optim": module.optim}
    found |= {"fill": fill, "tensor": tensor, "img": Image.fromarray(pixels), "arr": arrays()["x"]}
    found |= {"fit": fit, "rates": rates}
    return found | names | {name: tensor(value) for name, value in arrays().items()}


def plain(value):
    """Jittor has no 0-d values, so a scalar counts as shape [1]."""
    if isinstance(value, dict):
        return [[str(key), plain(each)] for key, each in sorted(value.items())]
    if isinstance(value, (list, tuple)) or type(value).__name__ == "NanoVector":
        return [plain(each) for each in value]
    if value is None or isinstance(value, str):
        return value
    array = np.atleast_1d(value.detach().numpy() if hasattr(value, "detach") else value)
    if array.dtype == object:
        return f"<{type(value).__name__}>"
    kind = array.dtype.kind.replace("u", "i")
    return {"shape": array.shape, "kind": kind, "values": array.astype("float64").ravel().tolist()}


def run(code, names):
    *statements, last = ast.parse(code).body
    exec(compile(ast.Module(statements, []), "snippet", "exec"), names)
    return plain(eval(compile(ast.Expression(last.value), "snippet", "eval"), names))


if __name__ == "__main__":
    snippets = json.load(sys.stdin)
    loaded = framework(sys.argv[1], "".join(snippets))
    print(f"\n{MARK}null", flush=True)
    for snippet in snippets:
        try:
            result = {"value": run(snippet, namespace(*loaded))}
        except Exception as error:
            result = {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"}
        print(f"\n{MARK}{json.dumps(result)}", flush=True)
