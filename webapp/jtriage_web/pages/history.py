"""What maintainers have done, and undoing it."""

from difflib import unified_diff

from flask import Blueprint, abort, render_template, url_for
from werkzeug.wrappers import Response

from jtriage.kb import history, in_force
from jtriage_web.language import say
from jtriage_web.pages.acting import number_in_address, perform

blueprint = Blueprint("history", __name__)

A_PAGE = 30
_NUMBER = "<int(min=1, max=1000000000000000):number>"


@blueprint.get("/history")
def list_changes() -> str:
    page = history.entries(before=number_in_address("before"), limit=A_PAGE)
    return render_template("maintainer/history.html", page=page, erased=history.ERASED)


@blueprint.get(f"/history/{_NUMBER}")
def change(number: int) -> str:
    return _change_page(number)


@blueprint.post(f"/history/{_NUMBER}/undo")
def undo(number: int) -> Response | tuple[str, int]:
    try:
        return perform(lambda: history.undo(number))
    except history.CannotUndoError as error:
        return _change_page(number, error), 409


def _change_page(number: int, refusal: history.CannotUndoError | None = None) -> str:
    entry = history.entry(number) or abort(404)
    old, new = history.rule_versions(number) or ("", "")
    return render_template(
        "maintainer/change.html",
        entry=entry,
        places=in_force.places(entry.cases),
        diff=list(unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:],
        problem=refusal and say(refusal.text),
        later=refusal and refusal.later,
        erased=history.ERASED,
        own_address=url_for(".change", number=number),
    )
