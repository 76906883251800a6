"""Finds the log in a request, whichever way it was sent."""

import io
import json
import re
from itertools import accumulate
from typing import IO, BinaryIO, NamedTuple, cast

from flask import current_app, request
from itsdangerous import BadData, URLSafeSerializer

from jtriage import intake
from jtriage.intake import formats, sources
from jtriage.model.language import Text
from jtriage.model.observed import Line, Paste, Remark
from jtriage_web.incoming.bodies import LOG_BYTES, URLENCODED, urlencoded_fields
from jtriage_web.refusals import Refusal, too_large

_FORM_START = re.compile(rb"(?:lang=[\w-]*&)?log=")
_BAD_JSON = Text(
    'Send a JSON object with the log as a string: {"log": "..."}.',
    '请发送 JSON 对象，日志字段为字符串：{"log": "..."}。',
)
_BAD_FORM = Text(
    "Send the log as a file, or in a field named `log`.",
    "请以文件形式上传日志，或者放在名为 `log` 的字段里。",
)


class Submission(NamedTuple):
    paste: Paste
    source: str | None = None  # the uploaded file's name
    lang: object = None  # as the body gave it


def from_any_body() -> Submission:
    if request.is_json:
        return _from_json(request.get_data(cache=False))
    if request.mimetype == "multipart/form-data":
        if (submission := from_form()) is None:
            raise Refusal(400, "no-log", _BAD_FORM)
        return submission
    body = request.get_data(cache=False)
    # curl gives this type to any body, so only its start tells a form from a raw log.
    if request.mimetype == URLENCODED and _FORM_START.match(body) and b"\n" not in body:
        fields = dict(urlencoded_fields(body))
        lang = fields.get("lang", b"").decode(errors="replace")
        return Submission(read_upload(io.BytesIO(fields["log"])), lang=lang)
    return Submission(read_upload(io.BytesIO(body)))


def from_form() -> Submission | None:
    """A chosen file goes before typed text. None if the form has neither."""
    lang = request.form.get("lang")
    if upload := next(filter(None, request.files.values()), None):
        return Submission(read_upload(upload.stream), upload.filename, lang)
    return Submission(intake.read(typed_text("log")), lang=lang) if "log" in request.form else None


def typed_text(field: str) -> str:
    """A browser sends each line break of a text area as two characters, which is not the user's doing."""
    return _within_limit(request.form.get(field, "").replace("\r\n", "\n"))


def read_upload(file: IO[bytes]) -> Paste:
    """Every uploaded file and raw body becomes a Paste here. A gzip file counts as what it unpacks to."""
    stream = cast(BinaryIO, file)
    is_packed = formats.is_gzip(stream.read(2))
    if stream.seek(0, io.SEEK_END) > LOG_BYTES or (is_packed and _unpacks_past_limit(stream)):
        raise too_large()
    stream.seek(0)
    return intake.read(stream)


def _unpacks_past_limit(stream: BinaryIO) -> bool:
    stream.seek(0)
    return any(size > LOG_BYTES for size in accumulate(map(len, sources.blocks(stream))))


def _from_json(body: bytes) -> Submission:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not (isinstance(fields, dict) and isinstance(fields.get("log"), str)):
        raise Refusal(400, "bad-json", _BAD_JSON)
    return Submission(intake.read(_within_limit(fields["log"])), lang=fields.get("lang"))


def _within_limit(text: str) -> str:
    if sum(map(len, sources.blocks(text))) > LOG_BYTES:
        raise too_large()
    return text


_LOST = Text("This page is too old to use. Paste the log again.", "这个页面已经失效，请重新粘贴日志。")


def pack(paste: Paste) -> str:
    """For a form field that carries it to the next page, compressed and signed, so nothing is stored."""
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
