"""What tomllib, msgspec and regex say of a rule file, in both languages. They speak only English."""

import re
import tomllib

from jtriage.model.language import Text

_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
#: By how the English begins.
_TOML = {
    "Invalid value": "这里缺少值，或者值的写法不对（文字要放在引号里）",
    "Invalid statement": "这一行既不是“键 = 值”，也不是表名",
    "Invalid initial character": "键名的第一个字符不对",
    "Expected '='": "键名后面缺少等号",
    "Expected newline": "值的后面还有多余的内容",
    "Expected ']": "表名后面缺少右方括号",
    "Expected": "字符串缺少结尾的引号",
    "Illegal character": "字符串缺少结尾的引号，或者含有不允许的字符",
    "Found invalid character": "字符串缺少结尾的引号，或者含有不允许的字符",
    "Unterminated string": "字符串缺少结尾的引号",
    "Unescaped": "双引号里的反斜杠要写两次；正则表达式可以改用单引号",
    "Unclosed array": "列表缺少逗号或右方括号",
    "Unclosed inline table": "行内的表缺少逗号或右花括号",
    "Cannot": "同一个键或表定义了两次",
    "Duplicate": "同一个键定义了两次",
}
_PATTERNS = {
    "missing )": "缺少右括号",
    "unbalanced parenthesis": "括号不配对",
    "unterminated character set": "缺少右方括号",
    "nothing to repeat": "重复符号前面没有内容",
    "multiple repeat": "连续写了两个重复符号",
    "bad escape": "反斜杠后面的字符不对",
    "bad character range": "字符范围不对",
}
_TYPES = {
    "bool": "true 或 false",
    "str": "字符串",
    "int": "整数",
    "float": "数字",
    "object": "表",
    "array": "列表",
}


def in_both_languages(error: Exception) -> Text:
    said = str(error)
    if isinstance(error, tomllib.TOMLDecodeError):
        place = _PLACE.search(said)
        where = f"第 {place[1]} 行第 {place[2]} 列" if place and place[1] else "文件末尾"
        return Text(said, f"{_looked_up(said, _TOML)}（{where}）")
    if wanted := re.match(r"Expected `(\w+)", said):
        return Text(said, f"必须是{' ' * (wanted[1] == 'bool')}{_TYPES.get(wanted[1], '另一种类型的值')}")
    position = re.search(r"at position (\d+)", said)
    where = f"（第 {int(position[1]) + 1} 个字符）" if position else ""
    return Text(said, _looked_up(said, _PATTERNS) + where)


def _looked_up(said: str, table: dict[str, str]) -> str:
    return next((chinese for start, chinese in table.items() if said.startswith(start)), "写法不对")


def line_of_syntax_error(source: str) -> int | None:
    """None if it is valid TOML."""
    try:
        tomllib.loads(source)
    except (ValueError, RecursionError) as error:
        if place := _PLACE.search(str(error)):
            return int(place[1] or source.rstrip("\n").count("\n") + 1)
    return None
