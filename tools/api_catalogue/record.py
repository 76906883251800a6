"""Prints what an installed Jittor really has, for tests/catalogue/test_api.py to compare with the catalogue.

    python tools/api_catalogue/record.py tests/catalogue/installed

Run it with that Jittor's interpreter. A row is a module or a class, then its own public names. A Python
function is followed by its parameters, each with `=` if it has a default.
"""

import importlib
import inspect
import sys
from pathlib import Path

MODULES = (
    "nn init optim lr_scheduler dataset transform linalg models misc contrib pool attention distributions"
    " sparse loss3d ops core"
)


def shown(name, value):
    if (
        not inspect.isfunction(value)
        or not value.__module__.startswith("jittor")
        or value.__qualname__.count("<locals>")
    ):
        return name
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = inspect.signature(value).parameters.values()
    listed = (
        stars.get(each.kind, "") + each.name + "=" * (each.default is not each.empty) for each in parameters
    )
    return f"{name}({','.join(listed)})"


def members(owner):
    return {
        name: value
        for name, value in sorted(vars(owner).items())
        if not name.startswith("_") or (name == "__init__" and inspect.isfunction(value))
    }


def main():
    import jittor

    owners = {"jittor": jittor}
    for name in MODULES.split():
        owners[f"jittor.{name}"] = getattr(jittor, name, None) or importlib.import_module(f"jittor.{name}")
    for path, module in list(owners.items()):
        for name, value in members(module).items():
            if (
                inspect.isclass(value)
                and value.__module__.startswith("jittor")
                and value not in owners.values()
            ):
                owners[f"{path}.{name}"] = value
    rows = (
        f"{path}\t{' '.join(shown(*each) for each in members(owner).items())}\n"
        for path, owner in owners.items()
    )
    Path(sys.argv[1], f"{jittor.__version__}.tsv").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    main()
