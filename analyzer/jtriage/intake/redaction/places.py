"""The places where a text shows whose it is: home folders, prompts, addresses and job schedulers' lines."""

import re
from collections.abc import Callable
from functools import partial

from jtriage.intake.redaction.names import NOBODY, Kind
from jtriage.model.text import compiled, contains_any, sub_in_lines

#: Gives what is to stand in the place of a name.
Rename = Callable[[Kind, str], str]

_NAME_CHARACTER = r"[^\\/\s\"'`:;,<>|*?%\[\]\x00-\x1f‘’“”，。；：、]"
# A name may hold spaces only where the path goes on after it.
_NAME = (
    rf"(?:{_NAME_CHARACTER}{{1,64}}+(?: (?!-){_NAME_CHARACTER}{{1,32}}+){{1,3}}(?=[\\>\"']|/[\w.])"
    rf"|{_NAME_CHARACTER}{{1,64}}+)"
)
_GROUP = (
    r"(?i:students?|stu|users|staff|faculty|teachers?|members?|guests?|interns?|phds?|masters|postdocs?"
    r"|(?:under|post)?grad(?:uate)?s?|(?:[a-z]{1,20}[_-]?)?(?:group|lab|team)s?[_-]?\d{0,4}"
    r"|(?:group|grp|lab|team|acct)[_-]\w{1,20}|(?:grade|class|stu|students?|phd|master)?[_-]?20\d\d|stu\d)"
)
_HOME = (
    r"(?P<parent>(?:/(?:home\d{0,2}|homes|userhome|home_?data|[Uu]sers)"
    r"|\\(?:[Uu]sers|USERS|home|用户|Documents and Settings))"
    rf"(?:/|\\{{1,4}}+)(?:{_GROUP}/(?=\w[\w.-]{{0,63}}+/)){{0,2}}+)(?P<name>{_NAME})"
)
# Wherever a cluster keeps its homes, these are what is in one.
_OTHER_HOME = (
    r"(?P<parent>/(?<=[\w.-]/)|\\(?<=[\w:]\\)\\?+)(?P<name>\w[\w.-]{0,63}+)(?=(?:/|\\{1,2}+)"
    r"(?:\.cache|\.local|\.conda|\.pyenv|\.vscode-server|(?i:(?:ana|mini)conda\d?|miniforge\d?))[/\\])"
)
_IN_A_HOME = (".cache", ".local", "conda", ".pyenv", ".vscode-server", "miniforge")
_SWALLOWED_FOLDER = r"\.(?:cache|conda|venv|local)$"

_USER = r"(?P<user>\w[\w.-]{0,39}+)"
_HOST = r"(?P<host>[A-Za-z0-9][\w.-]{0,62}(?<![.-])(?![\w-]))"
_NUMERIC_HOST = r"[\d.]+"
_AFTER_PROMPT = (
    r"(?=: ?~|:/|: /\w| (?:MINGW|MSYS|UCRT)|'s password|: Permission denied|\)-\["
    r"| [~/][^\s>]{0,200}+(?: \([^)\n]{1,80}+\))?(?: \[\d++\])?>| ~/"
    r"| [\w~/][^\s$#%]{0,80}+(?:[$#%]| [$%])| [^\s\[\]]{1,80}+\][$#])"
)
_PROMPT = rf"(?<![\w.@/-]){_USER}[@㉿]{_HOST}{_AFTER_PROMPT}"
_DOMAIN_ENDING = (
    r"(?i:com|org|net|edu|gov|mil|info|biz|name|dev|app|xyz|top|vip|tech|site|online|club|email|cloud|example"
    r"|cn|hk|tw|mo|jp|kr|sg|my|vn|th|in|pk|ir|il|tr|ru|ua|uk|ie|de|fr|it|es|pt|nl|be|ch|at|se|no|dk|fi|pl|cz"
    r"|hu|ro|gr|eu|us|ca|mx|br|ar|cl|au|nz|za|sa|ae|io|ai|me|co|cc)"
)
# `x@self.weight` and `q@k.to(device)` are matrix products.
_EMAIL = (
    r"(?a)(?<![\w.+@%-])(?P<user>[\w.+-]{1,64}+)(?P<at>@|%40)(?!(?:self|cls|jt|np|nn|torch)\.)"
    rf"(?:[A-Za-z0-9-]{{1,63}}+\.){{1,6}}{_DOMAIN_ENDING}(?![\w@(\[]|\.[a-z])"
)
_MENTION = r"(?:^|(?<=[\s(（，。：\u4e00-\u9fff]))@(?P<name>[A-Za-z\u4e00-\u9fff][\w-]{1,38}+)(?![(./@\[=*])"
# Decorators, and the macros of Jittor's kernel templates.
_NOT_MENTIONS = (
    r"(?:static|class|abstract)method|\w*(?:property|cache|_grad|_scope|wrapper|decorator)|dataclass|wraps"
    r"|contextmanager|overload|torch|rpath|n?jit|register\w*|(?:user|用户)\d*"
    r"|(?:in|out)\d*(?:_\w+)?|[A-Z][A-Z_\d]+|T[a-z]|i\d?|if|for|define|expand_\w+|strcmp|alias|param|pyjt"
)
_DECORATED = r"[ \t\r│]{0,200}+\n[ \t\d│❱>-]{0,80}+(?:def |class |async def )"

_ASSIGNED = r"[\"']?[ \t]{0,20}+[:=][ \t]{0,20}+[\"']?"
#: Patterns with a `user`, a `host` or both, each after words of which every match holds one, in lower case.
_NAMED: tuple[tuple[tuple[str, ...], str], ...] = (
    (("@", "㉿"), _PROMPT),
    (("@",), rf"\b(?:ssh|scp|sftp|rsync|ssh-copy-id) (?:[^\s@]{{1,200}}+ ){{0,8}}{_USER}@{_HOST}"),
    (("$ ",), rf"^(?:\([\w.-]{{1,40}}\) )?{_HOST}:[^\s:]{{1,80}}+ {_USER}\$ "),
    (("%2f", "%5c"), r"(?i:%2Fhome%2F|%(?:2F|5C)Users%(?:2F|5C))(?P<user>(?:[\w.-]|%[89A-F]\w){1,64}+)"),
    (
        ("user", "logname"),
        rf"\b(?:USER|USERNAME|LOGNAME|SUDO_USER|SLURM_JOB_USER){_ASSIGNED}{_USER}(?![.(\[])",
    ),
    (("user",), rf"(?:\b(?:UserId=|[Uu]ser_?name[\"']?(?:: [\"']?| ?= ?[\"'])))(?!None|str\b){_USER}"),
    (("用户名", "账号"), rf"(?:用户名|账号)[:：] ?{_USER}"),
    (("pytest-of-", "/media/"), rf"(?:pytest-of-|(?<![\w.])/media/(?=[\w.-]{{1,40}}+/\w)){_USER}"),
    (("logged in as",), rf"[Ll]ogged in as:? {_USER}(?<!\.)"),
    (("logged in as",), r"[Ll]ogged in as:? (?P<user>\w[\w.-]{0,38}\w)\."),
    (("logged in as",), r"[Ll]ogged in as:? [\w.-]{1,40}+ \((?P<user>[\w.-]{1,80}+)\)"),
    (("wandb.ai/",), r"(?<![\w.])wandb\.ai/(?!authorize|settings|site|home)(?P<user>[\w-]{1,80}+)"),
    (("entity",), rf"(?:WANDB_ENTITY{_ASSIGNED}|\bentity ?= ?[\"']|--(?:wandb[_-])?entity[ =]){_USER}"),
    (
        ("] ",),
        r"\[(?!(?i:epoch|iter|step|batch|rank\d*|pid|line):)"
        r"(?P<host>[A-Za-z0-9][\w.-]{0,62}+)(?<!\.cc)(?<!\.py)(?<!\.h)(?<!\.cpp)(?<!\.cu):\d{3,7}\] ",
    ),
    (("host",), rf"\b(?:[Hh]ost ?name|HOSTNAME|Local host|BatchHost)[\"']?[:=][ \t]{{0,20}}+[\"']?{_HOST}"),
    (("host ",), rf"^ ++host {{2,}}+: {_HOST}"),
    (("on node", "on host"), rf"\bon (?:node|host):? (?=[\w.-]{{0,62}}[\d-]|\S++ exited){_HOST}"),
    (("linux ",), rf"^Linux {_HOST} \d\.\d"),
    (("] nccl",), rf"^{_HOST}:\d++:\d++ \[\d++\] NCCL"),
    ((" kernel: ",), rf"\d\d:\d\d:\d\d {_HOST} kernel: "),
    (("*** job", "*** step"), rf"\*\*\* (?:JOB|STEP) [\w.+]{{1,40}}+ ON {_HOST}"),
    (("srun: ",), rf"\bsrun: error: (?:Node failure on |(?=\S{{1,200}}+ tasks? \d)){_HOST}"),
    (("slurmstepd-",), rf"\bslurmstepd-{_HOST}"),
    (("nodelist", "nodename", "node list", "node name"), rf"(?i:node ?(?:list|name))[=:] ?{_HOST}"),
    (("ssh-remote",), r"ssh-remote(?:\+|%2[Bb])(?P<host>[\w.-]{1,400}+)"),
    (
        (".internal", ".lan", ".corp", ".localdomain"),
        r"(?a)(?<![\w./\\-])(?P<host>(?:[\w-]{1,63}+\.){1,4}(?:internal|lan|corp|localdomain))(?![\w.(])",
    ),
    (
        ("desktop-", "laptop-", "autodl-container-", "ip-"),
        r"\b(?P<host>(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8}|autodl-container-[\w-]{1,40}+|ip(?:-\d{1,3}){4})\b",
    ),
)


def mask_places(text: str, rename: Rename) -> str:
    text = compiled(_HOME).sub(partial(_home, rename), text)
    folded = text.casefold()
    text = sub_in_lines(_IN_A_HOME, _OTHER_HOME, partial(_home, rename), text)
    for cues, pattern in _NAMED:
        if contains_any(folded, *cues):
            text = sub_in_lines(cues, pattern, partial(_named, rename), text)
    if contains_any(text, "@", "%40"):
        text = sub_in_lines(("@", "%40"), _EMAIL, partial(_email, rename), text)
        text = compiled(_MENTION, re.MULTILINE).sub(_mention, text)
    return text


def _home(rename: Rename, found: re.Match[str]) -> str:
    name = found["name"]
    if " " in name and found["parent"].startswith("/") and compiled(r"[.)] |\.\w+$").search(name):
        name = name.partition(" ")[0]
    swallowed = compiled(_SWALLOWED_FOLDER).search(name)
    bare = name[: swallowed.start()] if swallowed else name
    bare = bare.rstrip(".") if "(" in bare else bare.rstrip(".)")
    if not bare or bare.lower() in NOBODY or bare.lower().startswith((".", "miniconda", "anaconda")):
        return found[0]
    return found["parent"] + rename("user", bare) + found["name"][len(bare) :]


def _named(rename: Rename, found: re.Match[str]) -> str:
    kinds: tuple[Kind, ...] = ("user", "host")
    parts, end = [], found.start()
    for kind in sorted((kind for kind in kinds if kind in found.re.groupindex), key=found.start):
        name = found[kind]
        # An address has a placeholder of its own.
        is_address = kind == "host" and "." in name and compiled(_NUMERIC_HOST).fullmatch(name)
        if not (is_address or name in ("root", "git", "localhost", "REDACTED")):
            parts += [found.string[end : found.start(kind)], rename(kind, name)]
            end = found.end(kind)
    return "".join([*parts, found.string[end : found.end()]])


def _email(rename: Rename, found: re.Match[str]) -> str:
    if found["user"] in ("git", "REDACTED"):
        return found[0]
    if found["user"] != "user":
        rename("user", found["user"])  # so that it is masked elsewhere too
    # One placeholder for all, so that a message with an address has one fingerprint once masked.
    return f"user{found['at']}example.com"


def _mention(found: re.Match[str]) -> str:
    text, start, end = found.string, found.start(), found.end()
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    is_alone = not before.strip(" \t│❱>-0123456789") and text[end : end + 1] in ("", "\n", "\r")
    is_code = (
        compiled(_NOT_MENTIONS).fullmatch(found["name"])
        or compiled(_DECORATED).match(text, end)
        or (is_alone and before.startswith(("  ", "\t")))
        or compiled(r"(?a)(?: = |\breturn )[\w.()\[\]]++ $").search(before)
    )
    return found[0] if is_code else "@user"
