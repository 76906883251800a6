import json

import pytest
from click.testing import CliRunner

from jtriage import analyze, paths
from jtriage.authoring.checking import try_rule
from jtriage.cli import main
from jtriage.model.errors import RuleError
from tests.own_rules import FAILURE, HEAD, bent, finished

NOVEL = "Traceback (most recent call last):\n  File \"/home/{user}/venv/lib/site-packages/jittor/nn.py\", line 3, in execute\n    step()\nRuntimeError: widget {n} of '{user}' is bent (see /home/{user}/notes.txt)\n"
EXAMPLES = f"[[example]]\nlog = '''\n{FAILURE}'''\n[[example]]\nfires = false\nlog = 'KeyError: 1'\n"


def rules(*arguments, **options):
    return CliRunner().invoke(main, ["rules", *arguments], **options)


def save(name, source):
    paths.user_rules().mkdir(parents=True, exist_ok=True)
    (paths.user_rules() / f"{name}.toml").write_text(source, "utf-8")


def test_a_draft_passes_its_check_once_finished_and_fires_on_someone_elses_log():
    assert rules("new", "bent-widget", "-", input=NOVEL.format(user="first", n=7)).exit_code == 0
    assert "/home/first" not in rules("show", "bent-widget", "--source").output
    unfinished = rules("check", "bent-widget")
    assert (unfinished.exit_code, unfinished.output.count("placeholder")) == (1, 7)
    save("bent-widget", finished(rules("show", "bent-widget", "--source").output))
    assert rules("check", "bent-widget").exit_code == 0
    assert analyze(NOVEL.format(user="second", n=128)).headline.cause == "bent-widget"


def asserted(file, function, mode):
    return (
        f'Traceback (most recent call last):\n  File "{file}", line 9, in {function}\n'
        f"    assert mode in {mode}\nAssertionError\n"
    )


def test_a_draft_does_not_claim_the_same_words_in_other_code():
    log = asserted("/opt/env/site-packages/jittor/nn.py", "grid_sample", "['bilinear','nearest']")
    draft = rules("new", "bad-mode", "-", "--print", input=log).output

    def fires(log):
        return any(each.cause == "bad-mode" for each in try_rule("bad-mode", draft, log).report.findings)

    assert fires(log.replace("/opt/env/site-packages/jittor/", "D:\\src\\jittor\\"))
    assert not fires(asserted("train.py", "load", "['train','test']"))
    assert not fires(log.replace("grid_sample", "load"))


def test_a_draft_is_not_tied_to_the_users_function_that_made_a_bad_call():
    draft = rules("new", "bent", "-", "--print", input=FAILURE).output
    assert try_rule("bent", draft, FAILURE.replace("train.py", "main.py")).report.headline.cause == "bent"


def test_check_names_a_match_without_an_example_and_scans_still_use_it():
    second = "[[match]]\nconfidence = 'likely'\nevent = 'traceback'\nmessage = 'gear slips'\n"
    save("bent", bent(rest=second + EXAMPLES))
    (problem, _) = rules("check", "bent").output.splitlines()
    assert "Match 2 (`traceback, message = 'gear slips'`) holds in no example" in problem
    assert "请补一个例子" in rules("check", "bent", "--lang", "zh").output
    assert analyze("ValueError: gear slips").headline.cause == "bent"
    save("bent", bent(rest=f"{second}{EXAMPLES}[[example]]\nlog = 'ValueError: gear slips'"))
    assert rules("check", "bent").exit_code == 0


def test_check_finds_an_example_that_a_large_log_would_lose():
    match = r"match = [{ confidence = 'likely', event = 'line', text = '^Z\d+Q$' }]"
    save("cryptic", f"{HEAD}{match}\nexample = [{{ log = 'Z7Q' }}, {{ log = 'Z', fires = false }}]")
    (problem, _) = rules("check", "cryptic").output.splitlines()
    assert "In example 1, the rule does not fire in the middle of a large log" in problem


@pytest.mark.parametrize(
    ("cause", "log", "problem"),
    [
        ("disk-full", FAILURE, "has a rule"),
        ("../up", FAILURE, "cannot be a cause id"),
        ("fine", "hello", "no failure"),
    ],
)
def test_new_refuses(cause, log, problem):
    result = rules("new", cause, "-", input=log)
    assert (result.exit_code, paths.user_rules().exists()) == (2, False)
    assert problem in result.stderr


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        (bent(), "needs an example"),
        (bent(rest=EXAMPLES).replace("widget (", "gadget ("), "does not fire"),
        (
            bent(rest=EXAMPLES + "[[example]]\nfires = false\nlog = 'ValueError: widget 2 is bent'"),
            "although this is a near miss",
        ),
        (bent(top="overrides = ['nothing']", rest=EXAMPLES), "`nothing`, but no rule has that id"),
        ("fault = 3", "fault: must be one of"),
    ],
)
def test_check_finds(source, problem):
    save("bent", source)
    result = rules("check", "bent")
    assert result.exit_code == 1
    assert problem in result.output


def test_check_reports_a_collision_until_one_rule_overrides():
    save("first", bent(rest=EXAMPLES))
    save("second", bent(rest=EXAMPLES))
    assert "collides with `second`" in rules("check", "first").output
    save("first", bent(top="overrides = ['second']", rest=EXAMPLES))
    assert rules("check", "first").exit_code == 0


def test_list_and_show():
    listed = [json.loads(line) for line in rules("list", "--format", "json").stdout.splitlines()]
    assert {"id": "disk-full", "fault": "setup"}.items() <= next(
        row for row in listed if row["id"] == "disk-full"
    ).items()
    assert "环境问题" in rules("show", "disk-full", "--lang", "zh").output
    assert "Did you mean `disk-full`" in rules("show", "disc-full").stderr


def test_trying_a_rule_saves_nothing():
    trial = try_rule("bent", bent(rest=EXAMPLES), FAILURE)
    assert (trial.report.headline.cause, trial.problems, paths.user_rules().exists()) == ("bent", [], False)
    with pytest.raises(RuleError, match="confidence"):
        try_rule("bent", bent("sure"), FAILURE)
