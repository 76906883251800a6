"""What a release has shipped stays. Before a release, add its new names to the list:

python -m tests.robustness.test_public_names
"""

import ast
import inspect
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest import mock

import click
import msgspec

import jtriage
import jtriage_web
from jtriage.bot import settings as bot_settings
from jtriage.cli import main
from jtriage.rules import event_fields, records
from jtriage.rules.rule_files import CONDITIONS, keys_of
from jtriage.rules.rulebook import bundled_rulebook
from jtriage_web.settings import WebSettings
from jtriage_web.upkeep import upkeep_of

SHIPPED = Path(__file__).with_name("public-names.txt")


def python_names():
    for name in jtriage.__all__:
        assert getattr(jtriage, name)
        yield f"python jtriage.{name}"
    for place, parameter in enumerate(inspect.signature(jtriage.analyze).parameters.values()):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"place {place}"
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"python analyze {parameter.name}{default} ({where})"


def command_names(command, path):
    yield f"command {path}"
    for option in command.params:
        if isinstance(option, click.Option):
            yield from (f"command {path} {flag}" for flag in option.opts + option.secondary_opts)
            choices = getattr(option.type, "choices", ())
            yield from (f"command {path} {option.opts[0]} {choice}" for choice in choices)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_names(command.get_command(context, name), f"{path} {name}")


def web_names():
    yield from (f"python jtriage_web.{name}" for name in jtriage_web.__all__)
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, JTRIAGE_HOME=home, JTRIAGE_ADMIN_TOKEN="any"),
    ):
        app = jtriage_web.create_app()
        upkeep_of(app).wait()
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<[^>]*>", "*", rule.rule)
        yield from (f"route {method} {path}" for method in rule.methods - {"HEAD", "OPTIONS"})


def setting_names():
    return (f"setting bot.toml {part}.{name}" for part, names in bot_settings.NAMES.items() for name in names)


def variable_names():
    """A name counts where it is a whole string, as in a look-up, and not where a message mentions it."""
    for package in (jtriage, jtriage_web):
        for path in Path(package.__file__).parent.rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Constant) and re.fullmatch(r"JTRIAGE(_[A-Z]+)+", str(node.value)):
                    yield f"variable {node.value}"
    yield from (f"variable JTRIAGE_{name.upper()}" for name in WebSettings._fields)
    for setting in setting_names():
        yield f"variable JTRIAGE_{setting.split()[-1].replace('.', '_').upper()}"


def key_names(kind, path):
    if get_origin(kind) is Literal:
        yield from (f"key {path} = {choice}" for choice in get_args(kind))
    elif isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        for key, field in keys_of(kind).items():
            yield f"key {path}.{key}"
            yield from key_names(field.type, f"{path}.{key}")
    else:
        for inner in get_args(kind):
            yield from key_names(inner, path)


def rule_file_names():
    for schema, file in ((records.Rule, "rule"), (records.Herring, "herring"), (records.Question, "ask")):
        yield from key_names(schema, file)
    yield from (f"key condition {fact}" for fact in CONDITIONS)
    yield from (f"key event {event}" for event in event_fields.TEXT_FIELDS)
    for fields in (event_fields.TEXT_FIELDS, event_fields.NUMBER_FIELDS, event_fields.FLAG_FIELDS):
        yield from (f"key event {event}.{name}" for event, names in fields.items() for name in names)


def cause_names():
    """A renamed cause keeps its former id as an alias."""
    return (
        f"cause {name}" for rule in bundled_rulebook().rules.values() for name in (rule.id, *rule.aliases)
    )


def field_names(schema, path):
    yield from (f"field {path}.{name}" for name in schema.get("required", ()))
    for name, inner in schema.get("properties", {}).items():
        yield from field_names(inner, f"{path}.{name}")
    for name, inner in schema.get("$defs", {}).items():
        yield from field_names(inner, name)
    for key in ("items", "then", "oneOf", "anyOf", "allOf"):
        inner = schema.get(key, [])
        for each in inner if isinstance(inner, list) else [inner]:
            yield from field_names(each, path)


def public_names():
    schema = json.loads(Path(jtriage.__file__).with_name("report.schema.json").read_text("utf-8"))
    return {
        *python_names(),
        *command_names(main, "jtriage"),
        *cause_names(),
        *field_names(schema, "report"),
        *web_names(),
        *setting_names(),
        *variable_names(),
        *rule_file_names(),
    }


def shipped():
    return set(SHIPPED.read_text("utf-8").splitlines())


def test_no_public_name_is_gone():
    assert {name.split()[0] for name in shipped()} == {
        "python",
        "command",
        "cause",
        "field",
        "route",
        "setting",
        "variable",
        "key",
    }
    assert sorted(shipped() - public_names()) == []


def test_analyze_needs_only_the_log():
    inspect.signature(jtriage.analyze).bind("a log")


if __name__ == "__main__":
    SHIPPED.write_text("".join(f"{name}\n" for name in sorted(shipped() | public_names())), "utf-8")
