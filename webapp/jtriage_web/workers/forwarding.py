"""Hands a request to a worker once this process has checked its rate limit and its CSRF token."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, cast

from flask import Flask, Response, current_app, request, session
from flask.typing import ResponseReturnValue

from jtriage.intake import formats
from jtriage.model.language import Text
from jtriage.worker_process import WorkerLostError
from jtriage_web.refusals import Refusal
from jtriage_web.settings import WebSettings
from jtriage_web.workers.lanes import Lane, LaneFullError, Limits

View = Callable[..., ResponseReturnValue]

#: Each holds one of the server's threads, which must outnumber them.
MOST_HEAVY_WAITING = 16
_MOST_LIGHT_WAITING = 1000
_LIGHT_BYTES = 100_000
#: About how many times a log grows when it is unpacked.
_PACKING = 20
_BUSY = Text(
    "The server is busy with other logs. Please try again in a minute.",
    "服务器正忙于分析其他日志，请过一分钟再试。",
)
_TOO_HARD = Text(
    "This log needs more time or memory than this server allows. Run `jtriage scan FILE` on your own "
    "machine, or send the first 100 lines and the lines near the first error.",
    "分析这份日志需要的时间或内存超过了服务器的限制。可以在本机运行 `jtriage scan 文件名`，"
    "或者只提交开头 100 行和第一处报错前后的内容。",
)

_views: dict[str, View] = {}


class Job(NamedTuple):
    view: str
    environ: dict[str, Any]
    body: bytes


class Outcome(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    session: dict[str, Any]


class Lanes(NamedTuple):
    """Large logs have workers of their own, which give way to the others."""

    light: Lane
    heavy: Lane


def install(app: Flask, settings: WebSettings) -> None:
    """Before anything that reads a form. With no workers, views run in this process."""
    if size := settings.workers:
        environment = {"JTRIAGE_SECRET_KEY": settings.secret_key}
        app.extensions["lanes"] = Lanes(
            Lane(size, _MOST_LIGHT_WAITING, Limits(), environment),
            Lane(size, MOST_HEAVY_WAITING, Limits(yields=True), environment),
        )
        app.before_request(_keep_body)


def lanes_of(app: Flask) -> Lanes | None:
    return cast(Lanes | None, app.extensions.get("lanes"))


def _posted_bytes(**_: object) -> int:
    is_packed = any(map(formats.is_gzip, _starts())) or _is_carried()
    return len(request.get_data()) * (_PACKING if is_packed else 1)


def in_worker(log_bytes: Callable[..., int] = _posted_bytes) -> Callable[[View], View]:
    """Marks a view, below its other decorators. `log_bytes` is given the view's arguments."""

    def decorate(view: View) -> View:
        name = f"{view.__module__}.{view.__name__}"
        _views[name] = view

        @wraps(view)
        def forward(**arguments: object) -> ResponseReturnValue:
            lanes = lanes_of(current_app)
            # Pictures wait for the one process that reads them, and their text is short.
            if not lanes or any(map(formats.is_picture, _starts())):
                return view(**arguments)
            return _answer_from(lanes.light if log_bytes(**arguments) <= _LIGHT_BYTES else lanes.heavy, name)

        forward.forwards = True  # type: ignore[attr-defined]
        return forward

    return decorate


def _keep_body() -> None:
    """Parsing a form uses up the stream."""
    if getattr(current_app.view_functions.get(request.endpoint or ""), "forwards", False):
        request.get_data()


def _is_carried() -> bool:
    return request.mimetype == "multipart/form-data" and bool({"carried", "original"} & request.form.keys())


def _starts() -> list[bytes]:
    """The first bytes of the body, or of each uploaded file."""
    if request.mimetype != "multipart/form-data":
        return [request.get_data()[:16]]
    return [bytes(cast(io.BytesIO, file.stream).getbuffer()[:16]) for file in request.files.values()]


def _answer_from(lane: Lane, view: str) -> Response:
    environ = {name: value for name, value in request.environ.items() if isinstance(value, str)}
    try:
        outcome: Outcome = lane.run(Job(view, environ, request.get_data()))
    except LaneFullError:
        raise Refusal(503, "busy", _BUSY) from None
    except WorkerLostError:
        raise Refusal(503, "too-hard", _TOO_HARD) from None
    if outcome.session != dict(session):
        session.clear()
        session.update(outcome.session)
    return Response(outcome.body, outcome.status, outcome.headers)


def answer(app: Flask, job: Job) -> Outcome:
    """The worker's side. Running out of memory is left to end the process."""
    body = {"wsgi.input": io.BytesIO(job.body), "CONTENT_LENGTH": str(len(job.body))}
    with app.request_context(job.environ | body | {"wsgi.input_terminated": True}):
        try:
            result = _views[job.view](**request.view_args or {})
        except MemoryError:
            raise
        except Exception as error:
            result = app.handle_user_exception(error)
        response = app.make_response(result)
        return Outcome(response.status_code, list(response.headers), response.get_data(), dict(session))
