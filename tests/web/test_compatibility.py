from jtriage.model.versions import satisfies
from jtriage.planning.described import described
from jtriage.planning.planner import plan_for
from jtriage.rules import load_rulebook


def test_the_form_gives_the_plan_of_the_command_line(client):
    page = client.get("/compatibility?os=windows&gpu=1080ti&python=3.9&shell=powershell&conda=on").text
    plan = plan_for(described("windows", gpu="1080ti", python="3.9"), load_rulebook(), "en")
    assert f"jittor=={plan.jittor} numpy=={plan.numpy}" in page
    assert "$env:nvcc_path" in page
    assert "Miniforge" not in page
    assert 'value="1080ti"' in page


def test_without_a_machine_there_is_no_plan(client):
    response = client.get("/compatibility?lang=zh&unknown=1")
    assert response.status_code == 200
    assert 'id="plan"' not in response.text
    assert "生成方案" in response.text


def test_a_bad_value_is_explained_and_stays_text(client):
    response = client.get("/compatibility", query_string={"os": "linux", "gpu": '"><b>x'})
    assert response.status_code == 400
    assert "is not known" in response.text
    assert "<b>x" not in response.text


def test_the_tables_mark_what_is_known_to_fail(client):
    page = client.get("/compatibility").text

    def cells(heading):
        return page.partition(f">{heading}</th>")[2].partition("</tr>")[0].split("<td")[1:]

    linux, windows, macos = cells("1.3.11.0")
    assert ("fails" in linux, "msvc-data-cc-cast" in windows, "clang-data-cc-cast" in macos) == (
        False,
        True,
        True,
    )
    assert "fails" not in "".join(cells("1.3.8.5") + cells("12.2"))
    assert "cuda13-unsupported" in cells("13.0")[0]


def test_windows_with_a_4090_and_a_new_driver_gets_a_set_up_that_works(client):
    page = client.get("/compatibility?os=windows&gpu=RTX+4090&driver_cuda=13.0").text
    plan = plan_for(described("windows", gpu="RTX 4090", driver_cuda="13.0"), load_rulebook(), "en")
    assert f"jittor=={plan.jittor}" in page
    assert (satisfies(plan.jittor, "<1.3.9"), satisfies(plan.cuda, "<13"), plan.blocked) == (True, True, None)
