"""Carries a paste from one page to the next in a form field, so that the server need not store it."""

from flask import current_app
from itsdangerous import BadData, URLSafeSerializer

from jtriage.model.language import Text
from jtriage.model.observed import Line, Paste, Remark
from jtriage_web.refusals import Refusal

_LOST = Text("This page is too old to use. Paste the log again.", "这个页面已经失效，请重新粘贴 log。")


def pack(paste: Paste) -> str:
    """Compressed and signed. Of a large log, a paste holds only the lines that the scan read."""
    return _serializer().dumps([paste.segments, paste.remarks, paste.from_picture])


def unpack(packed: str) -> Paste:
    try:
        segments, remarks, from_picture = _serializer().loads(packed)
    except BadData:
        raise Refusal(410, "expired", _LOST) from None
    return Paste(
        tuple(tuple(Line(*line) for line in segment) for segment in segments),
        tuple(Remark(name, Text(*text)) for name, text in remarks),
        from_picture,
    )


def _serializer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="carried-paste")
