"""What the maintainer's pages share: telling what an action did, offering its undo, and naming causes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast
from urllib.parse import urlencode

from flask import Flask, Response, abort, current_app, g, redirect, request, session
from werkzeug import wrappers

from jtriage.authoring import cause_names
from jtriage.kb import history
from jtriage.model.language import Text
from jtriage.rules import Rulebook, load_rulebook
from jtriage_web.guards.admin_auth import PREFIX, own_address
from jtriage_web.language import say
from jtriage_web.upkeep import upkeep_of

_NOTHING_CHANGED = Text(
    "That had been done already, so nothing was changed.", "这个操作之前已经做过，所以没有做任何改动。"
)
_NO_NAME = Text("Type the name of a cause, or pick one.", "请输入或选择一个原因的名称。")
_PICK = Text(
    "“{name}” is not the whole name of one cause. Pick one below, or type other words.",
    "“{name}”不是某一个原因的完整名称。请从下面选一个，或者换几个词。",
)
_NOTHING_LIKE = Text(
    "No cause has a name like “{name}”. Try other words, in English or Chinese.",
    "没有名称类似“{name}”的原因。请换几个词试试，中文或英文都可以。",
)
_LARGEST_NUMBER = 10**15


class Done(NamedTuple):
    entry: history.Entry | None
    note: str


class Naming(NamedTuple):
    """What was typed in a field that asks for a cause."""

    typed: str = ""
    cause: str | None = None
    error: str | None = None
    choices: tuple[str, ...] = ()


def install(app: Flask) -> None:
    app.jinja_env.globals.update(just_done=_just_done, cause_titles=_cause_titles, this_page=_this_page)
    app.after_request(_start_upkeep)


def perform(
    action: Callable[[], object], note: Text | Callable[[], Text] | None = None, *, back: str | None = None
) -> wrappers.Response:
    """Goes back to the page that the form was on, which says what was done and offers to undo it."""
    with history.collecting() as made:
        action()
    said = (note() if callable(note) else note) if made else _NOTHING_CHANGED
    session["done"] = [made[-1].number if made else None, say(said) if said else ""]
    return redirect(own_address(back or request.form.get("back")), 303)


def named_cause(fields: Mapping[str, str], field: str) -> Naming:
    """A choice among the suggestions counts before the words that led to them."""
    typed = fields.get(field, "").strip()
    if cause := cause_names.cause_named(fields.get("chosen") or typed, rulebook()):
        return Naming(typed, cause)
    choices = tuple(cause_names.causes_like(typed, rulebook()))
    error = _PICK if choices else _NOTHING_LIKE if typed else _NO_NAME
    return Naming(typed, None, say(error, name=typed[:100]), choices)


def rulebook() -> Rulebook:
    """Loading it looks at the rules folder, so a page does that once."""
    if "rulebook" not in g:
        g.rulebook = load_rulebook()
    return cast(Rulebook, g.rulebook)


def page_number() -> int:
    return number_in_address("page") or 1


def number_in_address(name: str) -> int | None:
    if name not in request.args:
        return None
    number = request.args.get(name, 0, type=int)
    return number if 0 < number < _LARGEST_NUMBER else abort(404)


def _cause_titles() -> dict[str, Text]:
    return cause_names.titles(rulebook())


def _this_page(**changed: object) -> str:
    """Its address, with some arguments changed. None removes one."""
    arguments = request.args.to_dict() | {"lang": None} | changed
    query = urlencode({name: value for name, value in arguments.items() if value is not None})
    return f"{request.path}?{query}".rstrip("?")


def _just_done() -> Done | None:
    if not (done := session.pop("done", None)):
        return None
    number, note = done
    return Done(number and history.entry(number), note)


def _start_upkeep(response: Response) -> Response:
    """Here and not in `perform`, which may run in a worker."""
    if request.method == "POST" and request.path.startswith(PREFIX) and "done" in session:
        upkeep_of(current_app).start()
    return response
