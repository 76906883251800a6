"""The form and its answer. Nothing here stores a log, so a scan needs neither a cookie nor a CSRF token."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage import intake, paths
from jtriage.intake.pictures import can_read_pictures
from jtriage.kb.shares import record_feedback
from jtriage.model.language import Text
from jtriage.model.observed import Paste
from jtriage_web.display.results import result_page
from jtriage_web.guards import rate_limits
from jtriage_web.guards.browser import csrf_exempt
from jtriage_web.incoming import submissions
from jtriage_web.incoming.bodies import LOG_BYTES
from jtriage_web.incoming.submissions import unpack
from jtriage_web.refusals import no_log, too_large

blueprint = Blueprint("scan", __name__)

EXAMPLES = {
    "unet": Text("A nested model, from jtriage run", "嵌套模型（jtriage run 的日志）"),
    "linear-shape": Text("Shapes that clash", "形状对不上"),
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
def example(name: str) -> str:
    if name not in EXAMPLES:
        abort(404)
    return result_page(intake.read(paths.bundled("examples") / f"{name}.log"))


@blueprint.post("/feedback")
@rate_limits.writes
def feedback() -> str:
    paste = posted_paste()
    return result_page(paste, helped=record_answer())


def form_page(typed: str, problem: str | None = None) -> str:
    return render_template(
        "form.html",
        typed=typed,
        problem=problem,
        examples=EXAMPLES,
        reads_pictures=can_read_pictures(),
        most_bytes=LOG_BYTES,
        too_large=too_large().advice,
    )


def posted_paste() -> Paste:
    if carried := request.form.get("carried"):
        return unpack(carried)
    submission = submissions.from_form()
    if not (submission and any(line.text for lines in submission.paste.segments for line in lines)):
        raise no_log()
    return submission.paste


def record_answer(share_id: str | None = None) -> bool:
    """Records the posted answer to "did this fix it?", and returns it."""
    if request.form.get("helped") not in ("yes", "no"):
        abort(400)
    helped = request.form["helped"] == "yes"
    record_feedback(request.form["cause"], helped=helped, share_id=share_id)
    return helped
