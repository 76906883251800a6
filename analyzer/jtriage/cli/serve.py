"""`jtriage serve`"""

import click


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
def command(host: str, port: int) -> None:
    """Start the web app and the HTTP API.

    Set JTRIAGE_ADMIN_TOKEN to turn on the maintainer's pages, and JTRIAGE_TRUSTED_PROXY to the
    address of a reverse proxy.
    """
    from jtriage_web.server import serve

    serve(host, port, announce=lambda url: click.echo(f"Serving on {url}"))
