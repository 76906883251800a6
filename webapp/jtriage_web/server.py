"""Runs the app under waitress, and lets the requests in flight finish when told to stop."""

import logging
import os
import signal
import socket
import time
from collections.abc import Callable
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from jtriage.model.errors import JtriageError, system_reason
from jtriage.model.language import Text
from jtriage_web.app import app_for, log_warnings
from jtriage_web.incoming.bodies import BODY_BYTES
from jtriage_web.incoming.spooling import SpoolingChannel
from jtriage_web.settings import load_settings
from jtriage_web.upkeep import upkeep_of
from jtriage_web.workers.forwarding import MOST_HEAVY_WAITING, lanes_of

_TICK_SECONDS = 0.2
_GRACE_SECONDS = 30
_SPARE_THREADS = 12
_ADJUSTMENTS: dict[str, Any] = {
    "ident": "jtriage",
    "connection_limit": 400,  # select() on Windows takes 512 sockets
    "channel_timeout": 30,
    "cleanup_interval": 10,
    "outbuf_overflow": 4 * BODY_BYTES,  # an answer is in memory already, and needs no temporary file
    "recv_bytes": 256 * 1024,
    # Past this, waitress hangs up on a client that is still sending, which then never reads our advice.
    "max_request_body_size": 8 * BODY_BYTES,
    "clear_untrusted_proxy_headers": False,  # guards/rate_limits.py decides whom to believe
}
_CANNOT_LISTEN = Text(
    "cannot listen on {host}, port {port}: {reason}", "无法监听 {host} 的 {port} 端口：{reason}"
)


def serve(host: str, port: int, *, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or Ctrl-C. A second signal stops it without waiting."""
    listener = _listen(host, port)
    log_warnings()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    settings = load_settings(default_workers=os.cpu_count() or 1)
    app = app_for(settings)
    lanes = lanes_of(app)
    if lanes:
        lanes.light.warm_up()
    sockets: dict[int, Any] = {}
    threads = _SPARE_THREADS + MOST_HEAVY_WAITING + 2 * settings.workers
    server: Any = create_server(app, map=sockets, sockets=[listener], threads=threads, **_ADJUSTMENTS)
    server.channel_class = SpoolingChannel
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")

    while not signals:
        wasyncore.poll(_TICK_SECONDS, sockets)
        upkeep_of(app).start_if_due()

    server.del_channel()
    listener.close()
    deadline = time.monotonic() + _GRACE_SECONDS
    while len(signals) == 1 and time.monotonic() < deadline:
        wasyncore.poll(_TICK_SECONDS, sockets)
        if not any(map(_is_busy, server.active_channels.values())):
            break
    server.task_dispatcher.shutdown(timeout=1)
    wasyncore.close_all(sockets)
    for lane in lanes or ():
        lane.close()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = system_reason(OSError(error.errno, (error.strerror or str(error)).partition(" (while")[0]))
        raise JtriageError(_CANNOT_LISTEN.filled(host=host, port=port, reason=reason)) from None


def _is_busy(channel: Any) -> bool:
    """A request is arriving, being answered, or being sent."""
    return bool(channel.request or channel.requests or channel.total_outbufs_len)
