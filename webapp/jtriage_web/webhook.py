"""Takes Discourse's signed webhooks into the bot's inbox. Without a secret, the route does not exist."""

from flask import Blueprint, Response, abort, current_app, jsonify, request
from flask.blueprints import BlueprintSetupState

from jtriage.bot import inbox, settings
from jtriage.model.errors import InputError
from jtriage.model.language import Text
from jtriage_web.refusals import Refusal

blueprint = Blueprint("webhook", __name__)

#: A post of 150,000 Chinese characters, both as typed and as rendered, in JSON's ASCII escapes.
_LARGEST_BODY = 2 * 1024 * 1024
_UNSIGNED = Text("The signature is wrong or missing.", "签名错误或缺失。")
_MALFORMED = Text("This is not a Discourse webhook.", "这不是 Discourse 的 webhook。")


@blueprint.record
def _load_secret(state: BlueprintSetupState) -> None:
    state.app.extensions["webhook_secret"] = settings.load().get("JTRIAGE_DISCOURSE_WEBHOOK_SECRET")


@blueprint.post("/webhooks/discourse")
def discourse() -> Response:
    if not (secret := current_app.extensions["webhook_secret"]):
        abort(404)
    request.max_content_length = _LARGEST_BODY
    body = request.get_data()
    if not inbox.is_signed(body, request.headers.get("X-Discourse-Event-Signature"), secret):
        raise Refusal(403, "bad-signature", _UNSIGNED)
    try:
        return jsonify(queued=inbox.receive(body, request.headers.get("X-Discourse-Event")))
    except InputError:
        raise Refusal(400, "bad-request", _MALFORMED) from None
