"""Small rules of the tests' own, so that the rule language is tested apart from the bundled knowledge."""

from jtriage.authoring.drafting import PLACEHOLDER_LOG, PLACEHOLDERS
from jtriage.pipeline import Options, diagnose, observe
from jtriage.rules.records import Bundle
from jtriage.rules.rule_files import add_rule, parse_herring, parse_rule
from jtriage.rules.rulebook import Rulebook, bundled_rulebook

HEAD = """
fault = "setup"
title = { en = "A title", zh = "标题" }
explanation = { en = "Because.", zh = "原因。" }
"""
FAILURE = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    step()\nValueError: widget 7 is bent\n'


def banner(jittor="1.3.8.5", arch=61, windows=False):
    home = (
        r"C:\Users\user\.cache\jittor\jt1.3.8\cl\py3.9.1\Windows-10-10.x9d\cpu\default"
        if windows
        else "/home/user/.cache/jittor/jt1.3.8/g++9.4.0/py3.9.1/Linux-5.4.0-17x95/cpu/default"
    )
    return (
        f"[i 0329 17:11:12.446000 68 compiler.py:956] Jittor({jittor}) src: jittor\n"
        f"[i 0329 17:11:12.472000 68 compiler.py:958] cache_path: {home}\n"
        "[i 0329 17:11:12.636000 68 compiler.py:1011] cuda key:cu11.2.67\n"
        f"[i 0329 17:11:13.777000 68 init.cc:62] Found cuda archs: [{arch},]\n"
    )


def bent(confidence="certain", *, top="", match="", rest=""):
    """A rule for FAILURE."""
    return f"{HEAD}{top}\n[[match]]\nconfidence = '{confidence}'\nevent = 'traceback'\nmessage = 'widget (?P<n>\\d+) is bent'\n{match}\n{rest}"


def scan_with(log, *, lang="en", herrings=None, **rules):
    layer = Bundle(tables=bundled_rulebook().tables, questions=bundled_rulebook().questions)
    for name, source in rules.items():
        add_rule(layer, parse_rule(name, source))
    for name, source in (herrings or {}).items():
        add_rule(layer, parse_herring(name, source))
    return diagnose(observe(log), Options(lang, rulebook=Rulebook(layer)))


def finished(draft):
    """A draft whose author has replaced its placeholders."""
    for text in PLACEHOLDERS.values():
        draft = draft.replace(text.en, "Bent").replace(text.zh, "弯了")
    return draft.replace(PLACEHOLDER_LOG, "KeyError: 1")


def causes(report):
    return [(finding.cause, finding.confidence) for finding in report.findings]
