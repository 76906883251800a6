"""Pictures through the web app. The reading process is a fake that returns given boxes."""

import io
from concurrent.futures import ThreadPoolExecutor, as_completed

from jtriage.intake import limits
from tests.intake.pictures.samples import PATIENCE, any_picture, on_grid, reader, without_extra  # noqa: F401
from tests.web.fixtures import client, example, field, make_app, post, submit  # noqa: F401

# ruff: noqa: F811
SCREEN = (
    "Traceback (most recent call last):",
    '  File "/home/alice/train.py", line 6, in <module>',
    "RuntimeError: [f 1225 05:57:03.700362 92 binary_op.cc:432] Check failed xshape(3) == yshape(5) Shape not match",
)


def upload(client, path):
    return post(client, path, file=(io.BytesIO(any_picture()), "shot.png"))


def test_the_api_reads_a_picture_as_an_upload_or_as_the_body(client, reader):
    as_body = client.post("/api/v1/scan", data=any_picture(), content_type="image/png")
    for response in (upload(client, "/api/v1/scan"), as_body):
        headline = response.json["findings"][0]
        assert (headline["cause"], headline["confidence"]) == ("matmul-shape-mismatch", "likely")
        assert [notice["id"] for notice in response.json["notices"]] == ["from-picture"]


def test_a_share_keeps_the_masked_text_and_the_doubt(client, reader):
    reader.boxes = on_grid(*SCREEN)
    answer = upload(client, "/scan")
    preview = post(client, "/share/preview", carried=field(answer, "carried"))
    address = submit(client, "/share", log=field(preview, "log")).location
    page, stored = client.get(address), client.get(f"{address}/raw").text
    assert '"/home/user/train.py"' in stored
    assert "alice" not in stored
    for shown in (answer.text, page.text):
        assert "broadcast-mismatch" in shown
        assert "read from a picture, so" in shown
        assert "likely" in shown.lower()
        assert "certain" not in shown.lower()
    assert reader.reads == 1


def test_text_is_answered_while_pictures_fill_the_queue(make_app, reader):
    app, count = make_app(), limits.PICTURES_WAITING + 2
    reader.may_finish.clear()
    with ThreadPoolExecutor(count) as pool:
        uploads = [pool.submit(upload, app.test_client(), "/api/v1/scan") for _ in range(count)]
        next(as_completed(uploads, PATIENCE))
        text = app.test_client().post("/api/v1/scan", data=example(), content_type="text/plain")
        still_waiting = sum(not each.done() for each in uploads)
        reader.may_finish.set()
    assert (text.json["status"], still_waiting) == ("diagnosed", count - 1)
    assert sorted(each.result().status_code for each in uploads) == [200] * (count - 1) + [503]


def test_a_broken_picture_is_refused(client, reader):
    response = client.post("/api/v1/scan", data=any_picture()[:-100], content_type="image/png")
    assert response.status_code in range(400, 500)
    assert "broken or cut short" in response.text


def test_without_the_extra_the_page_asks_for_text(client, without_extra):
    response = upload(client, "/scan")
    assert response.status_code == 415
    assert "Copy the log as text" in response.text
