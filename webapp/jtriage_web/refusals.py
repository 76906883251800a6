"""Requests that are turned down, with what to do about it."""

from werkzeug.exceptions import HTTPException

from jtriage.model.language import Text


class Refusal(HTTPException):
    """`error` is the API's name for it, and does not change."""

    def __init__(self, status: int, error: str, advice: Text) -> None:
        super().__init__(advice.en)
        self.code = self.status = status
        self.error, self.advice = error, advice


def too_large() -> Refusal:
    return Refusal(
        413,
        "too-large",
        Text(
            "This log is over 10 MB. Run `jtriage scan FILE` on your own machine, which takes any size, "
            "or send the first 100 lines and the lines near the first error.",
            "这份日志超过了 10 MB。可以在本机运行 `jtriage scan 文件名`（不限大小），"
            "或者只提交开头 100 行和第一处报错前后的内容。",
        ),
    )


def no_log() -> Refusal:
    return Refusal(400, "no-log", Text("Paste a log or choose a file first.", "请先粘贴日志或选择文件。"))
