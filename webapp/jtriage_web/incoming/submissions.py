"""Finds the log in a request, whichever way it was sent."""

import io
import json
import re
from itertools import accumulate, chain
from typing import IO, BinaryIO, NamedTuple, cast

from flask import current_app, request
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.datastructures import FileStorage

from jtriage import intake
from jtriage.intake import formats, sources
from jtriage.intake.segments import split_runs
from jtriage.model.language import Text
from jtriage.model.observed import Line, Paste, Remark
from jtriage_web.incoming.bodies import LOG_BYTES, URLENCODED, urlencoded_fields
from jtriage_web.refusals import Refusal, no_log, too_large

_FORM_START = re.compile(rb"(?:lang=[\w-]*&)?log=")
_BAD_JSON = Text(
    'Send a JSON object with the log as a string: {"log": "..."}.',
    '请发送 JSON 对象，日志字段为字符串：{"log": "..."}。',
)
_BAD_FORM = Text(
    "Send the log as a file, or in a field named `log`.",
    "请以文件形式上传日志，或者放在名为 `log` 的字段里。",
)
_EMPTY_FILE = Text(
    "This file is empty. Jittor prints errors to the error stream, so save both streams: "
    "`python train.py > train.log 2>&1`.",
    "这个文件是空的。Jittor 的报错写在标准错误里，请把两路输出都保存下来："
    "`python train.py > train.log 2>&1`。",
)
_NO_TEXT_IN_PICTURE = Text(
    "No text was found in this picture. Take a sharper screenshot, or copy the log as text.",
    "没有在这张图片里找到文字。请换一张更清晰的截图，或者直接复制日志的文字。",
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
    """For the API, where a file goes before the field. None if the form has neither."""
    lang = request.form.get("lang")
    if upload := _upload():
        return Submission(read_upload(upload.stream), upload.filename, lang)
    return Submission(intake.read(typed_text("log")), lang=lang) if "log" in request.form else None


def from_paste_form() -> Paste:
    """The chosen file, and after it what was typed."""
    typed = intake.read(typed_text("log"))
    if not (upload := _upload()):
        if not _has_text(typed):
            raise no_log()
        return typed
    chosen = read_upload(upload.stream)
    if not _has_text(chosen):
        advice = _NO_TEXT_IN_PICTURE if chosen.from_picture else _EMPTY_FILE
        raise Refusal(400, "no-log", advice)
    return _followed_by(chosen, typed) if _has_text(typed) else chosen


def _upload() -> FileStorage | None:
    return next(filter(None, request.files.values()), None)


def _has_text(paste: Paste) -> bool:
    return any(line.text.strip() for line in chain.from_iterable(paste.segments))


def _followed_by(first: Paste, second: Paste) -> Paste:
    lines = list(chain.from_iterable(first.segments))
    end, added = lines[-1].last, chain.from_iterable(second.segments)
    lines += (Line(end + line.number, line.text, end + line.last) for line in added)
    return Paste(split_runs(lines), (*first.remarks, *second.remarks), first.from_picture)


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
