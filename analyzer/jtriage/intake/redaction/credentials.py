"""Keys, tokens and passwords: by their own form, or by the word that introduces them.

detect-secrets is not used: it is made for source files, and misses a third of the spellings in our tests.
"""

import re

from jtriage.model.text import compiled, contains_any, sub_in_lines

_MASK = "REDACTED"
_KEY_BLOCK = r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)((?:[^-]|-(?!----))*+)(?=-----END )"
_TOKEN = (
    r"(?<![A-Za-z0-9_-])(?:gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+|glpat-[\w-]{20,}+"
    r"|(?:hf|npm|[sr]k_live)_[A-Za-z0-9]{20,}+|wandb_v1_\w{20,}+|ms-[0-9a-f]{8}-[0-9a-f-]{27}"
    r"|sk-[\w-]{20,}+|xox[abprs]-[\w-]{10,}+|pypi-[\w-]{40,}+|(?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,}+"
    r"|AIza[\w-]{30,}+|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"
)
# A password may hold `@` or `/`, but `host:80/a@b` is a port and a path.
_IN_URL = r"(?<=://)(?:[^\s/@:]{1,100}+:(?!\d++/)[^\s\"']{1,200}|[^\s/]{1,300})(?=@[\w\[])"
_BEFORE_HOST = (
    r"(?i)(?P<label>proxy[\"']?[ \t]{0,20}+[=: ][ \t]{0,20}+[\"']?"
    r"|(?<![^\s\"'=])(?=\S{1,200}@[\w.-]{1,100}+:\d))"
    r"[\w.-]{1,100}+:(?!//)[^\s\"']{1,200}(?=@\w)"
)
_AFTER_COMMAND = (
    r"(?P<label>\bsshpass -p ?|\bwandb login (?:--\w++ )?(?=[\w-]{20})"
    r"|\bcurl [^\n]{0,200}?(?:-[uU]|--user) (?=\S+:)"
    r"|\b(?:Set-)?Cookie: (?=\w++=)|\bAuthorization[\"']?: [\"']?(?:Basic|[Tt]oken) )[^\s\"']++"
)
_WORD = (
    r"(?P<password>pass(?:w(?:or)?d|phrase)|(?<![a-z])pwd|(?-i:(?<=_)PASS)|(?:db|user|admin)_pass"
    r"|密码|口令)"
    r"|(?P<key>(?:api|access|secret|private|auth|app|wandb|license)[_ -]?key(?:[_-]?id)?"
    r"|login\(key|密钥|秘钥|令牌)"
    r"|(?<![a-z])token|(?<=[a-z])(?-i:Token)|secret|signature|credentials?|(?P<bare>(?<![a-z])key)"
)
_LABELLED = (
    rf"(?i)(?P<label>(?P<flag>(?<![\w-])--[\w-]{{0,30}}?)?(?:{_WORD})"
    r"(?:\\?[\"']?\]?(?:: str)?[ \t]{0,40}+(?:=>?|[:：]|[是为][:：]?)[ \t]{0,40}+"
    r"|[\"'], ?(?=[\"'])|(?(flag) ++|(?(password)(?: is)? (?=[A-Za-z]{0,40}+[\d!&@#])|(?!))))"
    r"|Bearer )"
    r"(?:(?P<quote>\\?[\"'“‘])(?P<quoted>[^\"'”’\\\n]{1,4000}+)"
    r"|(?P<plain>(?(password)[^\s\"'，。；,\\]|[\w.+/=~!@#$%^*-]){4,}+))"
)
_CUES = ("key", "token", "secret", "pass", "pwd", "signature", "credential", "bearer", "密", "秘", "令")
_CODE = (
    r"(?a)(?:None|null|True|False|--.*|\$\{?[A-Z_]+\}?|[A-Za-z_][\w.]*[(\[][\w.]*\]?"
    r"|(?:self|args|cfg|config|opt|os)\.[\w.]+)[):;]*"
)
_RANDOM = r"(?a)(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=]{24,}"


def mask_credentials(text: str) -> str:
    text = compiled(_KEY_BLOCK).sub(
        lambda found: found[1] + compiled(r"[^\r\n]++").sub(_MASK, found[2]), text
    )
    text = compiled(_TOKEN).sub(_MASK, text)
    if "@" in text:
        text = compiled(_IN_URL).sub(_MASK, text)
        text = sub_in_lines(("@",), _BEFORE_HOST, lambda found: found["label"] + _MASK, text)
    if contains_any(text, "sshpass", "wandb login", "curl ", "Cookie: ", "Authorization"):
        text = compiled(_AFTER_COMMAND).sub(rf"\g<label>{_MASK}", text)
    return sub_in_lines(_CUES, _LABELLED, _labelled, text)


def _labelled(found: re.Match[str]) -> str:
    if not _is_secret(found):
        return found[0]
    closes_call = found["plain"] and found["plain"].endswith(")") and "(" not in found["plain"]
    return found["label"] + (found["quote"] or "") + _MASK + ")" * bool(closes_call)


def _is_secret(found: re.Match[str]) -> bool:
    """`token=token` is source code. A password may be any word; a key has a digit or is long."""
    value, label = found["quoted"] or found["plain"], found["label"]
    if found["plain"] and compiled(_CODE).fullmatch(value):
        return False
    if found["plain"] and found.string.startswith(("(", "["), found.end()):
        return False
    if label.rstrip().endswith(",") and not label.isupper():  # a list of words, not a variable and its value
        return False
    if found["password"]:
        is_variable = found["plain"] and compiled(r"[a-z_.]*(?:passw(?:or)?d|pwd)\)?").fullmatch(value)
        is_folder = found["password"].lower() == "pwd" and compiled(r"/|~|\w:").match(value)
        is_prose = label.endswith(("是", "为")) and not value[0].isascii()
        return not (is_variable or is_folder or is_prose)
    if found["bare"]:
        is_jittors = found.string.endswith(("jit_", "hash_"), 0, found.start())
        return not is_jittors and bool(compiled(_RANDOM).fullmatch(value))
    if value.isdigit() and len(value) < 12 and not found["key"]:  # a count, or a place in a vocabulary
        return False
    if found["key"] and (found["quoted"] or found["flag"] or ("=" not in label and value.isascii())):
        return len(value) >= 8 or any(map(str.isdigit, value))
    return len(value) >= 24 or (len(value) >= 6 and any(map(str.isdigit, value)))
