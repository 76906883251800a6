"""A real `jtriage serve` over an imported knowledge base: its pages, and a small scan beside heavy ones."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import quantiles
from typing import NamedTuple

import httpx

from benchmarks import logs, reports
from benchmarks.installation import Bench
from benchmarks.table import Row, duration
from benchmarks.web import Server, running_server

_TOKEN = "only-for-this-benchmark"
_REQUESTS, _WARM_UP = 100, 4
_HEAVY_SCANS, _HEAVY_BYTES = 8, 900_000
_PAUSE_SECONDS = 0.2


class Page(NamedTuple):
    path: str
    parameters: Callable[[int], Iterator[dict[str, str]]]  # given how many reports both sizes have
    #: Found in most answers, and only where the page lists something.
    sign: str


def _in_turn(name: str, *values: str) -> Callable[[int], Iterator[dict[str, str]]]:
    return lambda _: ({name: value} for value in cycle(values))


PAGES = {
    "`/search`, a new query each time": Page(
        "/search", lambda shared: ({"q": query} for query in reports.queries(shared)), "/reports/"
    ),
    "`/causes`": Page("/causes", _in_turn("lang", "en", "zh"), f"/causes/{logs.CAUSE}"),
    "The queue page, over each period": Page(
        "/maintainer", _in_turn("period", "week", "month", "all"), "synthetic-"
    ),
}


def rows(bench: Bench, homes: Mapping[int, Path]) -> Iterator[Row]:
    """`homes` are data folders by their number of reports, the largest last."""
    measured: dict[str, dict[int, tuple[float, bool]]] = {work: {} for work in PAGES}
    beside_heavy = []
    for size, home in homes.items():
        with running_server(home, bench.installed / "bin/python", admin_token=_TOKEN) as server:
            with server.client() as client:
                _sign_in(client)
                for work, page in PAGES.items():
                    measured[work][size] = _p95(client, page, min(homes))
            if size == max(homes):
                beside_heavy.append(_small_beside_heavy(server, size))
    for work, by_size in measured.items():
        yield Row(
            work,
            "p95 " + "; ".join(f"{duration(p95)} at {size:,}" for size, (p95, _) in by_size.items()),
            "100 ms",
            met=by_size[max(homes)][0] <= 0.1,
            right=all(right for _, right in by_size.values()),
        )
    yield from beside_heavy


def _sign_in(client: httpx.Client) -> None:
    form = client.get("/maintainer/sign-in").text
    csrf = re.findall(r'name="csrf_token" value="([^"]+)"', form)[0]
    client.post("/maintainer/sign-in", data={"csrf_token": csrf, "token": _TOKEN})


def _p95(client: httpx.Client, page: Page, shared: int) -> tuple[float, bool]:
    """One client, with no pause. The first few requests load templates and rules, and do not count."""
    times, statuses, listing = [], set(), 0
    for parameters in islice(page.parameters(shared), _WARM_UP + _REQUESTS):
        start = time.perf_counter()
        response = client.get(page.path, params=parameters)
        times.append(time.perf_counter() - start)
        statuses.add(response.status_code)
        listing += page.sign in response.text
    return quantiles(times[_WARM_UP:], n=20)[-1], statuses == {200} and listing > _REQUESTS / 2


def _heavy_log(seed: int) -> bytes:
    chance, log = Random(f"heavy-{seed}"), bytearray()
    while len(log) < _HEAVY_BYTES:
        log += reports.made_up_failure(chance).encode()
    return bytes(log)


def _small_beside_heavy(server: Server, size: int) -> Row:
    """Small scans follow one another for as long as any heavy one is unanswered, and the slowest counts."""
    small, heavy_logs = (logs.THREADS / "003.txt").read_bytes(), list(map(_heavy_log, range(_HEAVY_SCANS)))

    def scan(client: httpx.Client, log: bytes) -> tuple[float, httpx.Response]:
        start = time.perf_counter()
        response = client.post("/api/v1/scan", content=log, timeout=600)
        return time.perf_counter() - start, response

    with server.client() as client, ThreadPoolExecutor(_HEAVY_SCANS) as pool:
        alone = min(scan(client, small)[0] for _ in range(_WARM_UP))
        under_way = [pool.submit(scan, client, log) for log in heavy_logs]
        beside: list[tuple[float, httpx.Response]] = []
        while not (beside and all(each.done() for each in under_way)):
            time.sleep(_PAUSE_SECONDS)
            beside.append(scan(client, small))
        heavy = [each.result() for each in under_way]
    slowest, answered = max(seconds for seconds, _ in beside), sum(r.status_code == 200 for _, r in heavy)
    return Row(
        f"A small scan beside {_HEAVY_SCANS} logs of 0.9 MB of distinct failures, at {size:,}",
        f"the slowest of {len(beside)} took {duration(slowest)} ({duration(alone)} alone); "
        f"{answered} heavy ones were answered within {duration(max(seconds for seconds, _ in heavy))}",
        "1 s",
        met=slowest <= 1,
        right=answered == _HEAVY_SCANS and all(logs.CAUSE in response.text for _, response in beside),
    )
