"""The verdict on a failed GPU compile: does a kernel of ours fail in the same way?"""

import re
from collections.abc import Iterable

from jtriage.engine.probes import probe
from jtriage.model.events import Command, Diagnostic
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Rerun, Verdict
from jtriage.rerun.phrasing import not_run, sentences

_METHOD = Text(
    "{compiler} compiled a test kernel of jtriage's own, with no values computed.",
    "用 {compiler} 编译了 jtriage 自带的测试 kernel，没有计算数值。",
)
_SAME_MESSAGE = Text(
    "A test kernel that uses `{subject}` fails for sm_{arch} with the same compiler message",
    "用一段含 `{subject}` 的测试 kernel 按 sm_{arch} 编译，得到了和日志里一样的报错",
)
_CONTRAST = Text("{said}, and compiles for {contrast}", "{said}；换成 {contrast} 就能编译通过")
_MECHANISM = Text(
    "This shows how the error arises, but not which CUDA toolkits have it",
    "这说明了报错是怎么来的，但不能说明哪些 CUDA 版本有这个问题",
)
_COMPILES = Text(
    "A test kernel that uses `{subject}` compiles for sm_{arch}, so this card does support it",
    "一段含 `{subject}` 的测试 kernel 按 sm_{arch} 能编译通过，说明这张显卡是支持它的",
)
_UNMATCHED = Text(
    "A test kernel that uses `{subject}` fails for sm_{arch}, but the log does not show that compiler "
    "message",
    "一段含 `{subject}` 的测试 kernel 按 sm_{arch} 编译失败，但日志里没有同样的编译器报错",
)
_UNDECIDED = Text(
    "No test kernel could be compiled for the same card and CUDA toolkit as in the log",
    "无法按和日志里相同的显卡架构和 CUDA 版本编译测试 kernel",
)
_INCONCLUSIVE = {
    "not-installed": Text(
        "If you install `jtriage[probe]`, jtriage can compile `{subject}` to check this",
        "安装 `jtriage[probe]` 之后，可以实际编译 `{subject}` 来验证",
    ),
    "unsupported": Text(
        "jtriage has no test kernel for this dtype and card",
        "jtriage 没有适用于这个 dtype 和显卡的测试 kernel",
    ),
    "broken": Text(
        "Even the simplest test kernel could not be compiled for sm_{arch}",
        "按 sm_{arch} 编译时，连最简单的对照 kernel 都编译不了",
    ),
}


_C_NAMES = {"__half": "float16", "half": "float16", "__nv_bfloat16": "bfloat16", "double": "float64"}


def _failed_compile(failure: Failure, run: Run) -> tuple[int | None, list[str], str | None]:
    """The oldest card, which Jittor compiles for; the errors; and the dtype of a rejected atomicAdd."""
    archs = [arch for event in failure.events if isinstance(event, Command) for arch in event.archs]
    errors = [e for e in failure.events if isinstance(e, Diagnostic) and e.severity == "error"]
    pattern = r"argument types are: \((?:jittor::)?(\w{1,16}) ?\*"
    found = (re.search(pattern, f"{e.message} {e.detail}") for e in errors if "atomicAdd" in e.message)
    dtype = next((_C_NAMES.get(match[1], match[1]) for match in found if match), None)
    arch = min(archs or run.environment.archs, default=None)
    return arch, [error.message for error in errors], dtype


def _shows(logged: Iterable[str], errors: Iterable[str]) -> bool:
    """Compared by letters and digits alone, since pastes change quotes and spaces."""
    plain = ["".join(filter(str.isalnum, message)) for message in logged]
    wanted = ["".join(filter(str.isalnum, error)) for error in errors]
    return any(error and error in message for error in wanted for message in plain)


def judge_probe(name: str, failure: Failure, run: Run, on_op: Rerun | None, lang: Lang) -> Rerun:
    """Where the probe settles nothing, the verdict on the op stands, with a word on the probe."""
    arch, logged, dtype = _failed_compile(failure, run)
    result = probe(name, arch, dtype)
    values = result._asdict()
    own_arch = arch == result.arch
    verdict: Verdict
    if result.status == "failed" and _shows(logged, result.errors):
        said = _SAME_MESSAGE.say(lang, **values)
        if result.compiles_with:
            said = _CONTRAST.say(lang, said=said, contrast=result.compiles_with)
        verdict, detail = "reproduced", sentences(lang, said, _MECHANISM.say(lang) * result.mechanism_only)
    elif result.status == "compiled" and own_arch and not result.mechanism_only:
        verdict, detail = "contradicted", sentences(lang, _COMPILES.say(lang, **values))
    else:
        note = _UNMATCHED if result.status == "failed" else _INCONCLUSIVE.get(result.status, _UNDECIDED)
        base = on_op or not_run("", lang)
        return base._replace(detail=sentences(lang, base.detail, note.say(lang, **values)))
    op, assumed = (on_op.op, on_op.assumed) if on_op else (None, ())
    return Rerun(verdict, _METHOD.say(lang, **values), detail, op, assumed + (() if own_arch else ("arch",)))
