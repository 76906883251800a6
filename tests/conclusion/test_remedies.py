import pytest

from jtriage import analyze
from tests.own_rules import FAILURE, HEAD, banner, bent, scan_with

AFFECTS = "affects = '>=1.3.8.1,<1.3.9.10'"


def remedy(keys):
    return f"[[remedy]]\ntext = {{ en = 'Unbend {{n}}.', zh = '掰直 {{n}}。' }}\nkind = 'fix'\n{keys}\n" + (
        "" if "basis" in keys else "basis = 'untested'\n"
    )


def remedies(start, keys, top="", **others):
    return scan_with(start + FAILURE, bent=bent(top=top, rest=remedy(keys)), **others).headline.remedies


@pytest.mark.parametrize(
    ("installed", "release", "offered"),
    [
        ("1.3.8.5", "1.3.9.14", True),
        ("1.3.9.12", "1.3.9.14", False),
        ("1.3.11.0", "1.3.9.14", False),
        ("1.3.8.5", "1.3.7.16", True),
        ("1.3.11.0", "1.3.7.16", False),
    ],
)
def test_no_change_of_release_for_someone_past_the_fix(installed, release, offered):
    assert bool(remedies(banner(installed), f"release = '{release}'", AFFECTS)) is offered


@pytest.mark.parametrize("windows", [True, False])
def test_a_recommended_release_is_checked_against_other_bugs(windows):
    other = (
        HEAD
        + "affects = '==1.3.9'\napplies = { os = 'windows' }\n[[match]]\nconfidence = 'certain'\nevent = 'line'\ntext = 'never'"
    )
    offered = remedies(banner(windows=windows), "release = '1.3.9.14'", AFFECTS, breaks=other)
    assert bool(offered) is not windows


def test_variables_are_set_in_the_users_shell():
    (on_linux,) = remedies(banner(), "env = { use_mkl = '0' }")
    (on_windows,) = remedies(banner(windows=True), "env = { use_mkl = '0' }")
    assert (on_linux.text, on_linux.command) == ("Unbend 7.", "export use_mkl=0")
    assert (on_windows.command, on_windows.caution) == (
        'set "use_mkl=0"',
        'In PowerShell, write `$env:use_mkl="0"` instead.',
    )


def test_a_command_for_another_system_is_left_out():
    assert remedies(banner(windows=True), "command = { linux = 'apt install g++' }")[0].command is None


def test_risk_and_an_untried_system_are_said():
    (offered,) = remedies(banner(windows=True), "basis = 'verified'\nverified_on = 'linux'\nrisk = 'deletes'")
    assert offered.caution == "This deletes files. This was tried on Linux, but not on Windows."


@pytest.mark.parametrize("proof", ["verified_on = 'linux'", "trial = 'numpy2-downgrade'"])
def test_verified_in_a_rule_of_ones_own_is_shown_as_reported(proof):
    (offered,) = remedies(banner(), f"basis = 'verified'\n{proof}")
    assert (offered.basis, offered.trial) == ("reported", None)


@pytest.mark.parametrize(("keys", "setx"), [("", True), ("when = { os = 'linux' }", False)])
def test_a_variable_that_every_run_needs_says_how_to_keep_it(keys, setx):
    (offered,) = remedies(banner(), f"env = {{ use_mkl = '0' }}\nlasting = true\n{keys}")
    assert "~/.bashrc" in offered.text
    assert ("setx" in offered.text) is setx


@pytest.mark.parametrize(("reason", "helps"), [("Permission denied", True), ("Read-only file system", False)])
def test_a_change_of_owner_is_offered_only_where_it_can_help(reason, helps):
    finding = analyze(f"OSError: [Errno 1] {reason}: '/home/user/.cache/jittor/x'").headline
    assert any("chown" in remedy.command for remedy in finding.remedies) == helps
