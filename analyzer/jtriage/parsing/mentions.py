"""Errors that a person quotes in a title, a sentence or inline code, and whether they got them."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from jtriage.catalogue import grammar
from jtriage.model.observed import Line, Mention, Stance
from jtriage.model.text import compiled, contains_any
from jtriage.parsing.pieces import cut_into_pieces
from jtriage.parsing.readers import scan

_MOST_MENTIONS = 40
_MOST_QUOTATIONS = 6
_LONGEST_SENTENCE = 1500
_SHORTEST_QUOTATION = 10

_TITLE = (
    r"#{1,6} |(?i:\[(?:bug|question|help|install\w*+|solved)\]|(?:title|subject|re) ?[:：])"
    r"|标题 ?[:：]|【[^】]{1,8}】"
)
#: On a title, this says that the post holds a remedy. The error is still its subject.
_SOLVED_TAG = r"[【\[(（]已解决[】\])）]"
_GET = (
    r"(?:gets?|got|getting|sees?|saw|seen|seeing|hits?|hitting|have|had|receiv\w++|encounter\w*+|r[au]n into)"
)
_SAY = (
    r"(?:says?|said|saying|show(?:s|ed)?|print(?:s|ed)?|throws?|threw|raise[sd]?|report(?:s|ed)?"
    r"|gives?|gave|complains?)"
)
# "But you have" is how pip reports a conflict.
_LEADS_IN = (
    rf"\b(?:(?:I|[Ww]e|(?<!but )[Yy]ou)(?:'\w{{1,2}})?(?: [a-z']++){{0,3}}? {_GET}"
    rf"|(?:[Ii]t|[Jj]ittor|and|but|then|which|[Mm]y \w++)(?: [a-z']++){{0,2}}? {_SAY}"
    r"|(?:fails?|failed|failing|stops?|stopped|crash(?:es|ed)|dies|died|ends?|aborts?) with"
    r"|(?:[Tt]he|[Mm]y) (?:error|message)(?: message)? (?:is|was|reads)|^(?:Getting|Got))\b:?"
    r"|(?:报错?|提示|出现|遇到|显示|抛出|碰到|错误)(?:信息)?(?:了|说|是|为|如下|过)?[:：]?"
)
_IN_PERSON = (
    r"\b(?:I|[Mm]y|[Aa]nyone)\b(?![/_-])|^(?:How|Why|What|Is|Does|Will|Would|Can I|Could this|This is not)\b"
    r"|\b[Ww]e [a-z]|^(?:Note|NOTE|Q):|[我请吗？。]|怎么|如何|是否|不是|的时候|的问题|已解决"
)
_QUOTED = r"`([^`]++)`|「([^」]++)」|(?:^|(?<=[^\w\"]))\"(.+)\"(?!\w)"
_NOT_CHINESE = r"[ -~]{10,}+"
_CLAUSE_END = (
    r"(?<=[。；！？])|(?<=[.;?!]) (?=[A-Z]|it )|[,，;] ?(?=but |但|而是|现在|now |instead|only |it )"
)

_NEARBY = r"(?: (?:the|an?|any|this|that|usual|same|old|error|message|about|like))*+:? ?[`\"「]?"
_DENIES = (
    rf"(?i:(?:\bnot|n't|\bnever|\bno longer|\bwithout)(?: even| ever)? (?:{_GET}|{_SAY}|fails? with)"
    rf"{_NEARBY}(?-i:(?<=[`\"「])|(?=[A-Z]|lib))"
    rf"|\b(?:is|was|it's)(?: not|n't){_NEARBY}(?<=[`\"])|\b(?:this|it|mine)(?: is not| isn't) (?:the|an?) "
    rf"|\b(?:there (?:is|was|are)|{_GET}|{_SAY}) no{_NEARBY}(?<=[`\"])"
    r"|\bused to (?:get|see|say|fail)|\b(?:is|are) (?:now )?(?:gone|fixed|solved)\b|\bwent away"
    r"|\bno longer (?:occurs|happens|appears))"
)
#: The English patterns are slow to compile, and cannot match a sentence with none of their cues.
_DENIAL_CUES = (
    *("not", "n't", "never", "no longer", " no", "without"),
    *("used to", "gone", "fixed", "solved", "went away"),
)
_DENIES_IN_CHINESE = (
    r"(?:没有?|未|不再|不会|并不)再?(?:报|出现|提示|遇到|看到|显示)|(?<!是)不是 ?[`\"「A-Za-z]"
    r"|并非|已经?解决|消失了"
)
_DOUBTS = (
    rf"(?i:\b(?:if|whether|in case|unless|suppose) (?:I|you|we|it|one)(?: ever)? (?:{_GET}|{_SAY}|fails?)\b"
    rf"|\b(?:would|might|could|may|will|should)(?: \w++){{0,2}}? (?:{_GET}|{_SAY}|cause|fail|lead)\b"
    rf"(?! (?:me|us|some)\b)|(?:\bnot|n't|\bnever|\bno longer) (?:{_GET}|{_SAY})\b"
    r"(?! (?:why|how|a clue|any idea))"
    r"|\b(?:afraid|worried|I (?:have )?(?:read|heard)|docs? (?:says?|mentions?)|someone else))"
    r"|(?i:^\W*+(?:fix(?:e[sd])?|resolved)\b|\b(?:to (?:avoid|prevent)|avoids|prevents)\b)"
)
_DOUBT_CUES = (
    *("if", "whether", "in case", "unless", "suppose", "would", "might", "could", "may", "will", "should"),
    *("not", "n't", "never", "no longer", "afraid", "worried", "read", "heard", "doc", "someone else"),
    *("fix", "resolved", "avoid", "prevent"),
)
_DOUBTS_IN_CHINESE = (
    r"(?:如果|假如|要是|万一|若)(?:以后|你|我)?(?:报|出现|遇到|提示|看到)|修复了|避免|防止"
    r"|会不会(?!是)|是否会|可能会|担心|听说|据说|文档[里中上]?[说提]"
)


def find_mentions(lines: Sequence[Line]) -> list[Mention]:
    """`lines` may be a person's. A sentence with one stance is one mention; otherwise each clause is."""
    spoken = (line for line in lines if _is_spoken(line.text))
    return [mention for line in islice(spoken, _MOST_MENTIONS) for mention in _mentions_in(line)]


def _is_spoken(text: str) -> bool:
    if not _SHORTEST_QUOTATION < len(text) < _LONGEST_SENTENCE or text[0] in " \t/":
        return False
    if compiled(grammar.OUTPUT).match(text) or compiled(r"\S+\.\w{1,4}[:(]\d|[A-Za-z]:[\\/]").match(text):
        return False
    # The linker opens a quotation with a backtick too, but closes it with an apostrophe.
    signs = (_IN_PERSON, f"^(?:{_TITLE})", r"`[^`]++`(?!\w)", _LEADS_IN)
    return any(compiled(sign).search(text) for sign in signs)


def _mentions_in(line: Line) -> Iterator[Mention]:
    clauses = [line.text] if _stance(line.text) == "reported" else _clauses(line.text)
    for clause in clauses:
        quotations = tuple(islice(dict.fromkeys(_quotations(clause)), _MOST_QUOTATIONS))
        events = tuple(
            event
            for text in quotations
            for block in scan(cut_into_pieces([line._replace(text=text)]), 1)[0]
            if block.reason
            for event in block.events
        )
        yield Mention(line, clause, _stance(clause), quotations, events)


def _clauses(text: str) -> list[str]:
    masked = compiled(r"`[^`]++`").sub(lambda code: "`" * len(code[0]), text)
    cuts = [0, *(found.end() for found in compiled(_CLAUSE_END).finditer(masked)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if text[start:end].strip()]


def _stance(text: str) -> Stance:
    """By the person's own words: an error's text is full of `not`."""
    words = compiled(_SOLVED_TAG).sub("", text) if "已解决" in text else text
    words = compiled(r"`[^`]++`").sub("`x`", words)
    if ":" in words:
        words = compiled(rf"(?:{grammar.EXCEPTION}|error|Check failed):[ -~]*+").sub("`x`", words)
    if _says(words, _DENIAL_CUES, _DENIES, _DENIES_IN_CHINESE):
        return "denied"
    return "supposed" if _says(words, _DOUBT_CUES, _DOUBTS, _DOUBTS_IN_CHINESE) else "reported"


def _says(words: str, cues: Sequence[str], english: str, chinese: str) -> bool:
    if contains_any(words.lower(), *cues) and compiled(english).search(words):
        return True
    return not words.isascii() and compiled(chinese).search(words) is not None


def _quotations(text: str) -> Iterator[str]:
    """Each stretch that may be a program's words."""
    found = ["".join(groups) for groups in compiled(_QUOTED).findall(text)]
    rest = compiled(f"^(?:{_TITLE})").sub("", text).replace("`", " ")
    for stretch in compiled(_NOT_CHINESE).findall(rest):
        if len(stretch.strip(" :,")) < _SHORTEST_QUOTATION:
            continue
        start = compiled(
            rf"{grammar.RECORD}|\b{grammar.EXCEPTION}:|Check failed|(?:fatal )?error:|CUDA error"
        ).search(stretch)
        lead = None if start else compiled(_LEADS_IN).search(stretch)
        found.append(stretch[start.start() if start else lead.end() if lead else 0 :])
    return (bare for each in found if len(bare := each.strip(" :,")) >= _SHORTEST_QUOTATION)
