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
