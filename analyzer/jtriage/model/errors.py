"""Errors that are the user's to act on. Their text is one line that names the thing and the cause."""

import errno
from typing import Self

from jtriage.model.language import Text, verbatim
from jtriage.model.text import code

_ABOUT = Text("{name}: {problem}", "{name}：{problem}")
_IN_CHINESE = {
    errno.ENOENT: "找不到这个文件或文件夹",
    errno.EACCES: "没有权限",
    errno.EPERM: "没有权限",
    errno.EEXIST: "文件已存在",
    errno.EISDIR: "这是一个文件夹",
    errno.ENOTDIR: "路径里有一级不是文件夹",
    errno.ENOEXEC: "这不是可执行文件",
    errno.ENOSPC: "磁盘已满",
    errno.EROFS: "文件系统是只读的",
    errno.ENAMETOOLONG: "文件名太长",
    errno.EMFILE: "打开的文件太多",
    errno.ENOMEM: "内存不足",
    errno.EADDRINUSE: "这个端口已被占用",
    errno.EADDRNOTAVAIL: "本机没有这个地址",
}


def system_reason(error: OSError) -> Text:
    """Why a file or a program could not be used. The system itself says so only in English."""
    said = error.strerror or str(error)
    return Text(said, _IN_CHINESE.get(error.errno or 0, f"系统报错 {code(said)}"))


class JtriageError(Exception):
    """jtriage could not do the job. `str()` gives the English of `text`."""

    def __init__(self, message: str | Text = "") -> None:
        self.text = message if isinstance(message, Text) else verbatim(message)
        super().__init__(self.text.en)

    def about(self, name: object) -> Self:
        """The same error, led by the name of the thing that it concerns."""
        return type(self)(_ABOUT.filled(name=name, problem=self.text))


class InputError(JtriageError):
    """A log could not be read."""


class RuleError(JtriageError):
    """A rule file is not valid."""


class OcrMissingError(InputError):
    """The log is a picture, and the `ocr` extra is not installed."""


class OcrBusyError(InputError):
    """Too many pictures are waiting to be read. The same one may succeed later."""
