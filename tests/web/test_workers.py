"""Scans in worker processes."""

import gzip
import io
import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from jtriage.worker_process import WorkerLostError
from jtriage_web.workers import lanes
from jtriage_web.workers.forwarding import Job, lanes_of
from jtriage_web.workers.lanes import Lane, LaneFullError, Limits
from tests.web.fixtures import example, field, long_log, post, submit

PATIENCE = 120


@pytest.fixture
def app(make_app):
    app = make_app(workers="1")
    yield app
    for lane in lanes_of(app):
        lane.close()


def without_tokens(page):
    return re.sub(r'name="(csrf_token|once)" value="[^"]*"', "", page.text)


def scan_job(log):
    environ = {"REQUEST_METHOD": "POST", "PATH_INFO": "/api/v1/scan", "HTTP_HOST": "localhost"}
    return Job("jtriage_web.api.scan", environ | {"wsgi.url_scheme": "http"}, log.encode())


def test_a_worker_answers_as_the_server_itself_would(app, make_app, monkeypatch):
    requests = [
        lambda client: client.post("/api/v1/scan?lang=zh", data=example()),
        lambda client: client.post("/api/v1/scan", json={"log": 1}),
        lambda client: post(client, "/scan", file=(io.BytesIO(example().encode("utf-16")), "a.log")),
        lambda client: post(client, "/scan", log=" "),
        lambda client: client.get("/examples/unet?lang=zh"),
        lambda client: client.get("/examples/none"),
    ]
    alone = make_app().test_client()
    expected = [send(alone) for send in requests]
    monkeypatch.delattr("jtriage.pipeline.diagnose")
    client = app.test_client()
    for send, wanted in zip(requests, expected, strict=True):
        got = send(client)
        assert (got.status_code, without_tokens(got)) == (wanted.status_code, without_tokens(wanted))
        assert got.headers["Content-Security-Policy"] == wanted.headers["Content-Security-Policy"]

    address = submit(client, "/share", log=example()).location
    assert 'id="delete-key"' in client.get(address).text
    assert post(client, "/share", log=example()).status_code == 400


def test_a_small_scan_is_answered_while_large_ones_wait(app, monkeypatch):
    heavy, arrived, may_finish = lanes_of(app).heavy, threading.Semaphore(0), threading.Event()
    large = long_log(0.3)[0]
    carried = field(post(app.test_client(), "/scan", log=large), "carried")
    shared = submit(app.test_client(), "/share", log=large).location

    def held_up(job):
        arrived.release()
        may_finish.wait(PATIENCE)
        return Lane.run(heavy, job)

    monkeypatch.setattr(heavy, "run", held_up)
    with ThreadPoolExecutor(4) as pool:
        waiting = [
            pool.submit(app.test_client().post, "/api/v1/scan", data=large),
            pool.submit(app.test_client().post, "/api/v1/scan", data=gzip.compress(large.encode())),
            pool.submit(post, app.test_client(), "/scan", carried=carried),
            pool.submit(app.test_client().get, shared),
        ]
        assert all(arrived.acquire(timeout=PATIENCE) for _ in waiting)
        small = app.test_client().post("/api/v1/scan", data=example())
        may_finish.set()
    assert small.json["status"] == "diagnosed"
    assert [each.result().status_code for each in waiting] == [200] * 4


@pytest.mark.parametrize("limits", [Limits(seconds=0.001), Limits(memory_bytes=1)], ids=["time", "memory"])
def test_a_job_past_a_limit_ends_its_worker_and_the_log_stays_out_of_the_server_s_own(home, limits, capfd):
    if limits.memory_bytes == 1 and sys.platform != "linux":
        pytest.skip("only Linux limits a process's data")
    lane = Lane(1, 0, limits._replace(memory_bytes=max(limits.memory_bytes, 1 << 20)), {})
    with pytest.raises(WorkerLostError):
        lane.run(scan_job(long_log(9)[0]))
    lane.close()
    assert "epoch" not in capfd.readouterr().err


def test_a_lost_worker_costs_only_its_own_request(app):
    client, light = app.test_client(), lanes_of(app).light
    light.warm_up()
    idle = light._idle.queue[0]._process
    os.kill(idle.pid, signal.SIGINT)
    assert client.post("/api/v1/scan", data=example()).status_code == 200
    assert idle.poll() is None
    idle.kill()
    idle.wait()
    assert client.post("/api/v1/scan", data=example()).status_code == 200
    with pytest.raises(WorkerLostError):
        light.run("not a job")
    assert client.post("/api/v1/scan", data=example()).status_code == 200


@pytest.mark.parametrize(("error", "name"), [(LaneFullError, "busy"), (WorkerLostError, "too-hard")])
def test_the_user_is_told_and_keeps_the_text(app, monkeypatch, error, name):
    def refuse(job):
        raise error

    monkeypatch.setattr(lanes_of(app).light, "run", refuse)
    refused = app.test_client().post("/api/v1/scan", data=example())
    assert (refused.status_code, refused.json["error"]) == (503, name)
    assert ("Retry-After" in refused.headers) == (name == "busy")
    assert field(post(app.test_client(), "/scan", log=example()), "log") == example()


def test_a_full_lane_refuses_at_once(monkeypatch):
    started, may_start = threading.Event(), threading.Event()

    def never_starts(*_):
        started.set()
        may_start.wait(PATIENCE)
        raise OSError

    monkeypatch.setattr(lanes, "_warm_worker", never_starts)
    lane = Lane(1, 0, Limits(), {})
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(lane.run, "first")
        started.wait(PATIENCE)
        with pytest.raises(LaneFullError):
            lane.run("second")
        assert not first.done()
        may_start.set()
    assert isinstance(first.exception(), LaneFullError)
