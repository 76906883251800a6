"""Judge the seam between two rows: did a line end there, or was it broken?"""

from jtriage.catalogue import grammar
from jtriage.model.text import compiled

_OTHER_START = (
    r"[=*-]{10}|>>> |\s*+[~^]{3}|\s*+\d++ \| |\s++\| |\s*+\d++%\||\[(?:New |Thread |Inferior )|Killed$"
    r"|0x[0-9a-f]{16} in "
    r"|Downloading http|Download File|jt\.Var\(|Max (?:abs|rel)|\s?(?:self|args|kwargs)\s++= |\"\"\"$"
)
_WHOLE_FRAME = rf"\s*+{grammar.FRAME}, in [\w<>]++\s*+$"
_LAST_WORDS = ("report this issue?", "call last):", "during compilation:", "variables set:")
# Sentences that Jittor, Python and the compilers print. With the log itself they are the
# dictionary in which the text across a seam is looked up.
_PHRASES = """
Wrong inputs arguments, Please refer to examples(help(jt.
Something wrong... Could you please report this issue? Something wrong ... Could you please report
Check failed: Check failed ret(256) == 0(0) Run cmd failed: Error happend during compilation:
Shape not match, This might be an overcommit issue or out of memory. Try : sudo sysctl
CUDA related path found in LD_LIBRARY_PATH or PATH, This path may cause jittor found the wrong libs,
please unset LD_LIBRARY_PATH and remove cuda lib path in Path.
Async error was detected. To locate the async backtrace and get better error report, please rerun
your code with two enviroment variables set: not found, please set env JT_SYNC=1, trace_py_var=3
doesn't have gradient. It will be set to zero: Var(
Unable to alloc cuda device memory, use unify memory instead.
cannot open shared object file: No such file or directory, object has no attribute
got an unexpected keyword argument, undefined symbol: undefined reference to, Permission denied
/site-packages/jittor/__init__.py", line /site-packages/jittor_utils/ \\site-packages\\jittor\\
/.cache/jittor/ \\.cache\\jittor\\ ", line 1, in <module> /default/jit/ IntelRCoreTM undefined unsupported
"""
_CONTEXT = 7


def is_open(text: str, following: str) -> bool:
    """Whether `following` could be the rest of the line `text`."""
    if not following or not text:
        return False
    if text.rstrip().endswith(grammar.NESTING) and following.lstrip().startswith("[f "):
        return True
    if text.lstrip().startswith('File "') and compiled(_WHOLE_FRAME).match(text):
        return compiled(_WHOLE_FRAME).match(text + following) is not None and len(following) < 40
    if text.endswith("  ") and following.startswith(" "):
        return "|" in text[:12] or following.lstrip().startswith(("-", '"'))
    # Commands have runs of spaces before their flags; elsewhere such a run is indentation.
    if following.startswith(("   ", "\t", '  File "')) and following.lstrip()[:1] not in ("", "-", '"'):
        return False
    if text[-1] in " ~^" and not (text[-10:] + following).strip(" ~^"):
        return True
    if text.rstrip().endswith(_LAST_WORDS) or _starts_alike(text, following):
        return False
    if compiled(grammar.OUTPUT).match(following.lstrip()) or compiled(_OTHER_START).match(following):
        return False
    # The rest of a compiler's long path looks like a message of its own.
    return not (" " in text and compiled(r"/|[A-Za-z]:[\\/]").match(following) and _is_message(following))


def _is_message(following: str) -> bool:
    path = r"(?:[A-Za-z]:[^:]{1,400}?|\S{1,600}?)"
    rest = rf"{path}(?:{grammar.DIAGNOSIS}|: In |:\d++:\d++:$|:\d++: \w+Warning: )"
    return compiled(rest).match(following) is not None


def _starts_alike(text: str, following: str) -> bool:
    """Rows of a table, or steps of a training loop."""
    first, second = (compiled(r"[\d\s.+-]++").sub("", row[:40])[:6] for row in (text, following))
    return first == second and "/" not in first and "\\" not in first


def runs_on(text: str, following: str, glue: str, log: str) -> bool:
    """Whether the characters across the seam, or the word that it cuts, stand unbroken elsewhere."""
    across = text[-_CONTEXT:] + glue + following[:_CONTEXT].rstrip()
    if len(set(across)) > _CONTEXT - 2 and (across in _PHRASES or across in log):
        return True
    halves = compiled(r"([A-Za-z]++)\n([a-z]++)").search(f"{text[-20:]}{glue}\n{following[:20]}")
    word = halves[1] + halves[2] if halves else ""
    return len(word) >= _CONTEXT and (word in _PHRASES or word in log)


def proves_break(text: str, following: str, glue: str, log: str) -> bool:
    """Whether the rows show that they are one line: by words that run on, or by a quote left open."""
    if runs_on(text, following, glue, log):
        return True
    if text.lstrip().startswith('File "'):
        whole_frame = compiled(_WHOLE_FRAME)
        return not whole_frame.match(text) and bool(whole_frame.match(text + glue + following))
    if text.rstrip().endswith((",", "(", "[", "{", "\\")) or glue:
        return False
    if (
        " " in text
        and "/" in text.rpartition(" ")[2]
        and " " not in following
        and len(following) == len(text)
    ):
        return True  # a path that fills the next row too
    if text.count('"') % 2 and following.count('"') % 2:
        return True
    if text.rpartition(" ")[2].startswith("'") and text.count("'") % 2 and following.count("'") % 2:
        return True
    return any(
        text.count(opening) - text.count(closing) == following.count(closing) - following.count(opening) > 0
        for opening, closing in ("()", "[]")
    )
