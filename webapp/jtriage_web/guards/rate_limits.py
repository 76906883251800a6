"""Who each client is, and its rate limits, counted in this process's memory."""

import math
import time
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, request
from flask_limiter import ApplicationLimit, Limiter
from werkzeug.middleware.proxy_fix import ProxyFix

from jtriage_web.settings import Network, current_settings

_LARGE_BYTES = 1024 * 1024


def _client() -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    address = parse_address(request.remote_addr)
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address or request.remote_addr)


def _is_small() -> bool:
    return (request.content_length or 0) <= _LARGE_BYTES


limiter = Limiter(
    _client,
    storage_uri="memory://",
    application_limits=[
        ApplicationLimit(lambda: current_settings().rate_limit),
        ApplicationLimit("60/minute", scope="large-bodies", exempt_when=_is_small),
    ],
)
writes = limiter.shared_limit(lambda: current_settings().write_limit, scope="writes", override_defaults=False)
#: Counted before the token is looked at, so that guesses sent at once cannot outrun the count.
sign_ins = limiter.shared_limit("10/minute;60/hour", scope="sign-ins", override_defaults=False)


def seconds_to_wait() -> int:
    breached = limiter.current_limit
    return max(1, math.ceil(breached.reset_at - time.time())) if breached else 60


def trust_proxies(app: Flask, trusted: Sequence[Network]) -> None:
    """Believes X-Forwarded-For and X-Forwarded-Proto, but only from the operator's own proxy."""
    direct, forwarded = app.wsgi_app, ProxyFix(app.wsgi_app, x_for=1, x_proto=1)

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        peer = parse_address(environ.get("REMOTE_ADDR"))
        is_proxy = peer is not None and any(peer in network for network in trusted)
        return (forwarded if is_proxy else direct)(environ, start_response)

    app.wsgi_app = dispatch  # type: ignore[method-assign]


def parse_address(text: str | None) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text or "")
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
