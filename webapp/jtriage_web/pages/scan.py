"""The form and its answer. Nothing here stores a log, so a scan needs neither a cookie nor a CSRF token."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage import intake, paths
from jtriage.intake.pictures import can_read_pictures
from jtriage.kb.shares import record_feedback
from jtriage.model.language import Text
from jtriage.model.observed import Paste
from jtriage_web.display.feedback import vote_id
from jtriage_web.display.results import result_page
from jtriage_web.guards import rate_limits
from jtriage_web.guards.browser import csrf_exempt
from jtriage_web.incoming import submissions
from jtriage_web.incoming.submissions import unpack
from jtriage_web.workers.forwarding import in_worker

blueprint = Blueprint("scan", __name__)

EXAMPLES = {
    "unet": Text("A nested model, from jtriage run", "嵌套模型（jtriage run 的日志）"),
    "linear-shape": Text("Shapes that do not match", "形状对不上"),
    "bitwise-on-floats": Text("A compile error", "编译报错"),
    "worker-exception": Text("A dataset worker fails", "数据集子进程报错"),
    "segfault": Text("A segfault", "段错误"),
    "healthy": Text("A healthy run", "正常的运行"),
}


@blueprint.route("/", methods=["GET", "POST"])
@csrf_exempt
def form() -> str:
    """Posted to by the language switch, which keeps what was typed."""
    return form_page(request.form.get("log", ""))


@blueprint.post("/scan")
@csrf_exempt
@in_worker()
def scan() -> str:
    return result_page(posted_paste())


@blueprint.get("/scan")
@blueprint.get("/feedback")
@blueprint.get("/share")
@blueprint.get("/share/preview")
def start_again() -> Response:
    """The address of an answer that was not shared holds nothing."""
    return redirect(url_for(".form"), 303)


@blueprint.get("/examples/<name>")
@in_worker()
def example(name: str) -> str:
    if name not in EXAMPLES:
        abort(404)
    return result_page(intake.read(paths.bundled("examples") / f"{name}.log"))


@blueprint.post("/feedback")
@rate_limits.writes
@in_worker()
def feedback() -> str:
    paste = posted_paste()
    record_answer()
    return result_page(paste)


def form_page(typed: str, problem: str | None = None) -> str:
    return render_template(
        "form.html", typed=typed, problem=problem, examples=EXAMPLES, reads_pictures=can_read_pictures()
    )


def posted_paste() -> Paste:
    """`original` is what the preview of a share was made from."""
    if carried := request.form.get("carried") or request.form.get("original"):
        return unpack(carried)
    return submissions.from_paste_form()


def record_answer(share_id: str | None = None) -> None:
    """Records the posted answer to "did this fix it?"."""
    if request.form.get("helped") not in ("yes", "no"):
        abort(400)
    cause, helped = request.values["cause"], request.form["helped"] == "yes"
    vote = vote_id(cause, request.args.get("about", share_id or ""))
    record_feedback(cause, helped=helped, share_id=share_id, vote=vote)
