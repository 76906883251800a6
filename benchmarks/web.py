"""`jtriage serve` under load, sent too much, and killed while it writes.

    python benchmarks/web.py

The server is a real process on loopback with its default settings, apart from the limit on writes.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import httpx

CHECKOUT = Path(__file__).resolve().parent.parent
CLIENTS = 8


class Server(NamedTuple):
    url: str
    process: "subprocess.Popen[str]"
    home: Path

    def client(self) -> httpx.Client:
        return httpx.Client(base_url=self.url, timeout=60, trust_env=False)


class Load(NamedTuple):
    requests: int
    failed: int  # any status but 200
    median_ms: float
    p95_ms: float
    per_second: float
    health_p95_ms: float  # of /healthz under the same load: what the server and the clients cost alone


class Figures(NamedTuple):
    api: dict[str, float]
    form: dict[str, float]
    oversize_status: int
    up_after_oversize: bool
    kills: int
    acknowledged_shares: int
    lost_shares: int


@contextmanager
def running_server(home: Path, python: str | Path = sys.executable, /, **settings: str) -> Iterator[Server]:
    """What it logs is left in `home`/server.log."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("JTRIAGE_")}
    own = {f"JTRIAGE_{name.upper()}": value for name, value in (settings | {"home": str(home)}).items()}
    command = [python, "-m", "jtriage", "serve", "--port", "0"]
    home.mkdir(parents=True, exist_ok=True)
    with (
        (home / "server.log").open("ab") as log,
        subprocess.Popen(
            command, env=inherited | own, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            assert process.stdout
            if not (announced := process.stdout.readline().split()):
                raise RuntimeError((home / "server.log").read_text("utf-8"))
            yield Server(announced[-1], process, home)
        finally:
            process.kill()


def threads() -> list[bytes]:
    return [path.read_bytes() for path in sorted((CHECKOUT / "tests/logs/threads").iterdir())]


def load(server: Server, send: Callable[[httpx.Client, bytes], httpx.Response], rounds: int) -> Load:
    """Each client posts the five threads in turn, without a pause."""
    start = time.perf_counter()
    times, statuses = zip(*_timed(server, send, rounds), strict=True)
    seconds = time.perf_counter() - start
    health = [ms for ms, _ in _timed(server, lambda client, _: client.get("/healthz"), rounds)]
    figures = median(times), quantiles(times, n=20)[-1], len(times) / seconds, quantiles(health, n=20)[-1]
    return Load(len(times), sum(status != 200 for status in statuses), *(round(each, 1) for each in figures))


def _timed(
    server: Server, send: Callable[[httpx.Client, bytes], httpx.Response], rounds: int
) -> list[tuple[float, int]]:
    logs = threads()

    def one_client(first: int) -> list[tuple[float, int]]:
        results = []
        with server.client() as client:
            for log in islice(cycle(logs), first, first + rounds * len(logs)):
                start = time.perf_counter()
                status = send(client, log).status_code
                results.append((1000 * (time.perf_counter() - start), status))
        return results

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [result for results in pool.map(one_client, range(CLIENTS)) for result in results]


def oversize(server: Server) -> tuple[int, bool]:
    with server.client() as client:
        status = client.post("/api/v1/scan", content=b"0123456789" * 3_000_000).status_code
        return status, client.post("/api/v1/scan", content=threads()[3]).status_code == 200


def kill_during_writes(home: Path, kills: int) -> tuple[int, int]:
    """The shares that were acknowledged, and those of them that a restarted server cannot give back."""
    acknowledged: dict[str, str] = {}
    for kill in range(kills):
        with running_server(home, write_limit="1000/second") as server, ThreadPoolExecutor(CLIENTS) as pool:
            wanted = len(acknowledged) + 20
            writers = [pool.submit(_share_on, server, f"{kill}-{n}", acknowledged) for n in range(CLIENTS)]
            while len(acknowledged) < wanted and not any(writer.done() for writer in writers):
                time.sleep(0.01)
            time.sleep(random.Random(kill).uniform(0, 0.2))
            server.process.kill()
            for writer in writers:
                writer.result()
    with running_server(home) as server, server.client() as client:
        lost = sum(client.get(f"{link}/raw").text != log for link, log in acknowledged.items())
    return len(acknowledged), lost


def _share_on(server: Server, writer: str, acknowledged: dict[str, str]) -> None:
    with suppress(httpx.TransportError), server.client() as client:
        token = re.findall(r'name="csrf_token" value="([^"]+)"', client.get("/examples/healthy").text)[0]
        for number in count():
            log = f"ValueError: share {writer}-{number}\n" * 200
            response = client.post("/share", data={"csrf_token": token, "log": log})
            assert response.status_code == 303, response.status_code
            acknowledged[response.headers["Location"]] = log


def measure(rounds: int = 10, kills: int = 5) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        with running_server(Path(folder, "load")) as server:
            api = load(server, lambda client, log: client.post("/api/v1/scan", content=log), rounds)
            form = load(server, lambda client, log: client.post("/scan", files={"log": (None, log)}), rounds)
            refused = oversize(server)
        shares = kill_during_writes(Path(folder, "kills"), kills)
    return Figures(api._asdict(), form._asdict(), *refused, kills, *shares)


if __name__ == "__main__":
    print(json.dumps(measure()._asdict()))
