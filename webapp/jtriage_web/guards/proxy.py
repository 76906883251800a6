"""Believes X-Forwarded-For and X-Forwarded-Proto, but only from the operator's own proxy."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from jtriage_web.settings import Network


def install(app: Flask, trusted: Sequence[Network]) -> None:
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
