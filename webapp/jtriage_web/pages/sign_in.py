"""The maintainer's way in and out."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from werkzeug.wrappers import Response

from jtriage_web.guards import admin_auth, rate_limits

blueprint = Blueprint("sign_in", __name__)


@blueprint.get("/sign-in")
def form() -> str:
    return render_template("maintainer/sign_in.html", refused=False)


@blueprint.post("/sign-in")
@rate_limits.sign_ins
def sign_in() -> Response | tuple[str, int]:
    if not admin_auth.admit(request.form.get("token", "")):
        return render_template("maintainer/sign_in.html", refused=True), 403
    return redirect(url_for("queue.show"), 303)


@blueprint.post("/sign-out")
def sign_out() -> Response:
    session.clear()
    return redirect(url_for("scan.form"), 303)
