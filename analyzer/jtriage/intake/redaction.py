"""Mask what identifies a person or a machine, and leave what a diagnosis needs.

Every placeholder is a fixed point of its own pattern, and no pattern crosses a newline.
"""

import re
from collections import Counter
from collections.abc import Callable

from jtriage.model.text import compiled

_MOST_PASSES = 5
_FEW_NAMES = 8  # each costs a pass over the text
_NAME_CHARACTER = r"[^\\/\s\"'`:;,<>|*?\[\]\x00-\x1f‘’“”，。；：、]"
# A name may hold spaces only where the path goes on after it.
_NAME = (
    rf"(?:{_NAME_CHARACTER}{{1,64}}+(?: (?!-){_NAME_CHARACTER}{{1,32}}+){{1,3}}(?=[\\>\"']|/[\w.])"
    rf"|{_NAME_CHARACTER}{{1,64}}+)"
)
_HOME = (
    r"(?P<parent>(?:/(?:home\d{0,2}|homes|[Uu]sers)|\\(?:[Uu]sers|USERS|home|用户|Documents and Settings))"
    rf"(?:/|\\{{1,4}}+))(?P<name>{_NAME})"
)
# Wherever a cluster keeps its homes, these are what is in one.
_OTHER_HOME = (
    r"(?P<parent>/[\w.-]{1,40}+/)(?P<name>[\w.-]{1,64}+)"
    r"(?=/(?:\.cache|\.local|\.conda|\.pyenv|(?:ana|mini)conda\d?|miniforge\d?)/)"
)
_WORK_FOLDER = (
    r"(?P<parent>(?:/mnt|/media)?/(?:data|media|scratch|disk|ssd|hdd|nfs|public|share|workspace)\w{0,8}+/"
    r"|/mnt/|\b[D-Z]:(?:/|\\{1,2}+))(?P<name>[\w.-]{1,64}+)"
)
_NOBODY = {"public", "default", "shared", "root", "local", "share", "software", "opt", "jittor", "data"}
_SWALLOWED_FOLDER = r"\.(?:cache|conda|venv|local)$"

_PROMPT = (
    r"(?<![\w.@/-])(?P<user>\w[\w.-]{0,39}+)@(?P<host>[A-Za-z][\w.-]{0,62}+)"
    r"(?=:[~/]| [^\s$#%]{1,80}+ ?[$#%]| [^\s\]]{1,80}+\][$#])"
)
_EMAIL = r"(?a)(?<![\w.+@-])[\w.+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,6}[A-Za-z]{2,10}+(?![@\d])"
_CREDENTIALS = r"(?<=://)[^\s/@]{1,300}+@"
_MENTION = r"(?:^|(?<=[\s(（，。：\u4e00-\u9fff]))@(?P<name>[A-Za-z\u4e00-\u9fff][\w-]{1,38}+)(?![(./@\[=*])"
# Decorators, and the macros of Jittor's kernel templates.
_NOT_MENTIONS = (
    r"(?:static|class|abstract)method|property|dataclass|contextmanager|wraps|cache|overload|torch|rpath"
    r"|(?:in|out)\d*(?:_\w+)?|[A-Z][A-Z_\d]+|T[a-z]|i\d?|if|for|define|expand_\w+|strcmp|alias|param|pyjt"
)
_TOKEN = (
    r"(?<![A-Za-z0-9_-])(?:gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+|glpat-[\w-]{20,}+"
    r"|hf_[A-Za-z0-9]{20,}+"
    r"|sk-[\w-]{20,}+|xox[abprs]-[\w-]{10,}+|pypi-[\w-]{40,}+|(?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,}+"
    r"|AIza[\w-]{30,}+|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"
)
_SECRET_VALUE = (
    r"(?i)(?P<label>(?:(?:api|access|secret|private|auth)[_-]?key(?:[_-]?id)?"
    r"|(?<![a-z])token|secret|passw(?:or)?d|密码|signature)"
    r"[\"']?(?:[ \t]?[=:：][ \t]?)[\"']?"
    r"|(?:Bearer|Authorization: (?:Basic|token)) |--(?:token|password|api-key) )"
    r"(?P<value>[A-Za-z0-9_.+/=~!@#$%^*-]{4,}+)(?![(\[])"
)
_KEY_BLOCK = r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)((?:[^-]|-(?!----))*+)(?=-----END )"

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"(?a)(?<![\w.+-])(?:{_OCTET}\.){{3}}{_OCTET}(?![\w-]|\.\w)"
_IPV6 = r"(?a)(?<![\w:])(?:2[0-9a-f]{3}|fe80|f[cd][0-9a-f]{2}):(?::?[0-9a-f]{1,4}+:?){2,7}+(?![\w:])"
_BEFORE_ADDRESS = r"(?i)(?://|@|\b(?:host|ip|addr|address|server|proxy|inet|ssh|ping|connect\w*+ to)\W{1,3})$"
_BEFORE_VERSION = (
    r"(?i)(?:version|release|driver|cuda|cudnn|nccl|tensorrt|jittor|[=<>~]=|\w\(|[a-z]/|版本)\W{0,3}$"
)
_MPI_HOST = r"(?P<before>\[)(?P<host>[A-Za-z][\w.-]{0,62}+)(?=:\d{3,7}\] )"
_HOST = (
    r"(?P<before>\b(?:[Hh]ost ?name|HOSTNAME|Local host)[:=][ \t]{0,20}+"
    r"|\bon node |^Linux (?=\S++ \d\.\d)|^(?=[\w.-]{1,63}+:\d++:\d++ \[\d++\] NCCL))"
    r"(?P<host>[A-Za-z][\w.-]{0,62}+)"
)
_PRIVATE_HOST = (
    r"(?a)(?<![\w./\\-])(?:[\w-]{1,63}+\.){1,4}(?:internal|lan|corp|localdomain)(?![\w.(])"
    r"|\b(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8}\b"
)


def redact(text: str) -> str:
    """Mask names, addresses and secrets. The lines stay as many, and masking again changes nothing."""
    # One placeholder can complete another's pattern, so mask until the text settles.
    for _ in range(_MOST_PASSES):
        masked = _mask(text)
        if masked == text:
            break
        text = masked
    return text


def _mask(text: str) -> str:
    text = _mask_work_folders(text)
    folded = text.casefold()
    for pattern, mask, cues in _MASKS:
        if not cues or any(cue in folded for cue in cues):
            text = compiled(pattern, re.MULTILINE).sub(mask, text)
    return text


def _mask_work_folders(text: str) -> str:
    """People name a folder on the data disk after themselves; their home folder tells which it is."""
    names = Counter(found["name"] for found in compiled(_HOME).finditer(text))
    elsewhere = (name != _user(name) and text.count(name) > homes for name, homes in names.items())
    if len(names) <= _FEW_NAMES and not any(elsewhere):
        return text
    return compiled(_WORK_FOLDER).sub(
        lambda found: _home(found) if found["name"] in names else found[0], text
    )


def _user(name: str) -> str:
    """A space, a bracket or a Chinese letter in a home folder can be the cause, so the oddity stays."""
    placeholder = "user" if name.isascii() else "用户"
    if " " in name:
        placeholder += " name"
    return placeholder + "(x)" * ("(" in name) + "&x" * ("&" in name)


def _home(found: re.Match[str]) -> str:
    name = found["name"]
    if " " in name and found["parent"].startswith("/") and compiled(r"[.)] |\.\w+$").search(name):
        name = name.partition(" ")[0]
    swallowed = compiled(_SWALLOWED_FOLDER).search(name)
    bare = name[: swallowed.start()] if swallowed else name
    bare = bare.rstrip(".") if "(" in bare else bare.rstrip(".)")
    if not bare or bare.lower() in _NOBODY or bare.startswith((".", "miniconda", "anaconda")):
        return found[0]
    return found["parent"] + _user(bare) + found["name"][len(bare) :]


def _prompt(found: re.Match[str]) -> str:
    return "root@host" if found["user"] == "root" else "user@host"


def _email(found: re.Match[str]) -> str:
    is_file = found[0].endswith((".png", ".jpg", ".py", ".so", ".log", ".txt", ".pkl"))
    return found[0] if is_file or found[0].startswith(("git@", "REDACTED@")) else "user@example.com"


def _mention(found: re.Match[str]) -> str:
    return found[0] if compiled(_NOT_MENTIONS).fullmatch(found["name"]) else "@user"


def _secret(found: re.Match[str]) -> str:
    """`token=token` is source code. A password may be any word; a key has a digit or is long."""
    value = found["value"]
    is_password = "passw" in found["label"].lower() and "passw" not in value.lower() and value != "None"
    is_key = len(value) >= 24 or (len(value) >= 6 and any(c.isdigit() for c in value))
    return found["label"] + "REDACTED" if is_password or is_key else found[0]


def _key_block(found: re.Match[str]) -> str:
    return found[1] + compiled(r"[^\r\n]++").sub("REDACTED", found[2])


def _ipv4(found: re.Match[str]) -> str:
    """Jittor, cuDNN and kernels have versions of four numbers, all of which begin low."""
    first = int(found[0].partition(".")[0])
    if first in (0, 127, 255):
        return found[0]
    before = found.string[max(0, found.start() - 24) : found.start()].rpartition("\n")[2]
    after = found.string[found.end() : found.end() + 3]
    if compiled(_BEFORE_ADDRESS).search(before) or compiled(r":\d\d").match(after):
        return "192.0.2.1"
    is_version = (first < 14 and first != 10) or (first < 100 and compiled(_BEFORE_VERSION).search(before))
    return found[0] if is_version else "192.0.2.1"


def _host(found: re.Match[str]) -> str:
    is_source = found["host"].endswith((".cc", ".py", ".h", ".cpp", ".cu"))
    return found[0] if is_source else found["before"] + "host"


_KEY_LABELS = [f"{kind}{gap}key" for kind in ("api", "access", "private", "auth") for gap in ("", "_", "-")]
_SECRET_LABELS = (*_KEY_LABELS, "token", "secret", "passw", "密码", "signature", "bearer", "authorization")

#: A pattern, its mask, and cues in lower case. Every match holds a cue, which is far cheaper to look for.
_MASKS: tuple[tuple[str, str | Callable[[re.Match[str]], str], tuple[str, ...]], ...] = (
    (_KEY_BLOCK, _key_block, ()),
    (_CREDENTIALS, "REDACTED@", ("://",)),
    (_TOKEN, "REDACTED", ()),
    (_SECRET_VALUE, _secret, _SECRET_LABELS),
    (_PROMPT, _prompt, ("@",)),
    (_EMAIL, _email, ("@",)),
    (_MENTION, _mention, ("@",)),
    (_HOME, _home, ()),
    (_OTHER_HOME, _home, ()),
    (_IPV4, _ipv4, ()),
    (_IPV6, "2001:db8::1", ()),
    (_MPI_HOST, _host, ()),
    (_HOST, _host, ("hostname", "host name", "local host", "on node ", "linux ", "] nccl")),
    (_PRIVATE_HOST, "host", (".internal", ".lan", ".corp", ".localdomain", "desktop-", "laptop-")),
)
