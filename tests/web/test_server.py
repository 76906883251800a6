"""`jtriage serve` as a real process."""

import json
import socket
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from benchmarks.web import kill_during_writes, oversize, running_server
from jtriage.cli import main
from tests.web.fixtures import example, long_log


def wait_until_closed(address):
    for _ in range(3000):
        try:
            socket.create_connection(address).close()
        except ConnectionError:
            return
        time.sleep(0.02)
    pytest.fail("the server still takes connections")


def test_it_refuses_30_mb_and_tells_clients_behind_a_proxy_apart(home):
    with (
        running_server(home, trusted_proxy="127.0.0.1", rate_limit="2/hour") as server,
        server.client() as client,
    ):
        assert server.url.startswith("http://127.0.0.1:")
        assert oversize(server) == (413, True)
        senders = ["192.0.2.1"] * 3 + ["192.0.2.2"]
        answers = [client.get("/", headers={"X-Forwarded-For": sender}).status_code for sender in senders]
        assert answers == [200, 200, 429, 200]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_finishes_a_request_that_is_still_arriving(home):
    log = example().encode()
    with running_server(home) as server:
        address = ("127.0.0.1", urlsplit(server.url).port)
        busy, idle = HTTPConnection(*address), HTTPConnection(*address)
        busy.request("POST", "/api/v1/scan", log[:100], {"Content-Length": str(len(log))})
        # The server accepts in order, so once this is answered it has the first connection too.
        idle.request("GET", "/healthz")
        idle.getresponse().read()
        server.process.terminate()
        wait_until_closed(address)
        busy.send(log[100:])
        assert json.load(busy.getresponse())["status"] == "diagnosed"
        assert server.process.wait(25) == 0
        busy.close()
        idle.close()
    assert (home / "server.log").read_text() == ""


def test_a_kill_during_writes_loses_no_acknowledged_share(home):
    acknowledged, lost = kill_during_writes(home, kills=1)
    assert (acknowledged >= 20, lost) == (True, 0)
    assert (home / "server.log").read_text() == ""


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", "--port", str(taken.getsockname()[1])])
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "cannot listen on 127.0.0.1" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_temporary_folder_that_takes_no_more_gets_a_503_and_shows_in_the_health(home):
    import resource

    large = long_log(2.6)[0].encode()
    with running_server(home) as server, server.client() as client:
        unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (700_000, unlimited[1]))
        for body in (large, iter([large])):
            refused = client.post("/api/v1/scan", content=body)
            assert (refused.status_code, refused.json()["error"]) == (503, "temp-full")
        page = client.post("/scan?lang=zh", files={"file": ("a.log", large)})
        assert (page.status_code, "临时文件夹已满" in page.text) == (503, True)
        health = client.get("/healthz")
        assert (health.status_code, health.json()["temp"]) == (503, "full")
        assert client.post("/api/v1/scan", content=example()).status_code == 200

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert client.get("/healthz").json()["temp"] == "ok"
        assert client.post("/api/v1/scan", content=large).status_code == 200
