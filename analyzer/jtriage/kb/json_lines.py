"""Reading files of one JSON object a line, and checking and redacting what they say of a report."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec

from jtriage.intake.redaction import redact
from jtriage.model.errors import InputError
from jtriage.model.language import Text
from jtriage.similar.corpus import CauseBasis, RemedyOutcome
from jtriage.store.rows import timestamp

Item = TypeVar("Item")
_LONGEST_FIRST_LINE = 32 * 2**20
_BAD_LINE = Text(
    "line {line}: {problem}; nothing was imported from it",
    "第 {line} 行：{problem}；这个文件没有导入任何内容",
)
_NOT_UTF8 = Text("not UTF-8 text; nothing was imported from it", "不是 UTF-8 文本；这个文件没有导入任何内容")
_NOT_OBJECT = Text("not a JSON object", "不是 JSON 对象")
_BAD_FIELD = Text("'{name}' is missing or has a wrong value", "'{name}' 缺失或取值不对")
_BAD_LINK = Text("'url' is not an http:// or https:// link", "'url' 不是 http:// 或 https:// 链接")
_BAD_DATE = Text("'{name}' is not a date such as 2024-01-17", "'{name}' 不是 2024-01-17 这样的日期")


class _Remedy(msgspec.Struct):
    what: str
    outcome: RemedyOutcome


class Facts(msgspec.Struct, kw_only=True):
    summary: str | None = None
    environment: dict[str, Any] | None = None
    cause: str | None = None
    cause_basis: Any = None
    remedies: list[_Remedy] | None = None

    #: The id of the line that these came from, where the report goes by another.
    filed_as: str | None = None

    def stored(self, mask: Callable[[str], str] = redact) -> str:
        """As redacted JSON, which gives the same text when it is read and stored again."""
        environment = (self.environment or {}).items()
        basis = self.cause_basis if self.cause_basis in get_args(CauseBasis) else "inferred"
        facts = {
            "summary": mask(self.summary or ""),
            "environment": {name: _setting(value) for name, value in environment if value is not None},
            "cause": self.cause,
            "filed_as": self.filed_as and self.filed_as.encode(errors="replace").decode(),
            "cause_basis": self.cause and basis,
            "remedies": [{"what": mask(one.what), "outcome": one.outcome} for one in self.remedies or ()],
        }
        return json.dumps({name: value for name, value in facts.items() if value})


def first_object(path: Path) -> dict[str, Any]:
    """The object on the first line, or an empty one if the file is not of this kind."""
    try:
        with path.open(encoding=_encoding(path), errors="replace") as lines:
            return _object(lines.readline(_LONGEST_FIRST_LINE))
    except (OSError, ValueError, InputError):
        return {}


def read_objects(path: Path, convert: Callable[[dict[str, Any]], Item]) -> Iterator[Item]:
    """Every line, converted. An InputError of `convert` is told with its line."""
    try:
        with path.open(encoding=_encoding(path), newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield convert(_object(line))
                except InputError as error:
                    raise InputError(_BAD_LINE.filled(line=number, problem=error.text)) from error
    except UnicodeError as error:
        raise InputError(_NOT_UTF8) from error


def check_objects(path: Path, check: Callable[[dict[str, Any]], object]) -> None:
    """Reads the whole file before any of it is stored, so that one bad line refuses it."""
    for _ in read_objects(path, check):
        pass


def checked(data: dict[str, Any], schema: type[Item]) -> Item:
    """Fields that the schema does not know are ignored."""
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        path = re.findall(r" - at `\$\.(.*)`$", str(error)) + re.findall(
            r"^Object missing .*?`(\w+)`", str(error)
        )
        raise InputError(_BAD_FIELD.filled(name=".".join(path))) from None
    except UnicodeError:  # half of a surrogate pair
        raise InputError(_NOT_OBJECT) from None


def link(url: str | None) -> str | None:
    """Pages make a link of it, so it may not be a script."""
    if url and not (url.startswith(("https://", "http://")) and url.isprintable() and " " not in url):
        raise InputError(_BAD_LINK)
    return url or None


def time(text: str | None, name: str) -> str | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise InputError(_BAD_DATE.filled(name=name)) from None


def _setting(value: object) -> str | list[int]:
    if isinstance(value, list) and all(isinstance(item, int) for item in value):
        return value
    return redact(str(value))


def _object(line: str) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise InputError(_NOT_OBJECT)
    return found


def _encoding(path: Path) -> str:
    """PowerShell's `>` writes UTF-16."""
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))
