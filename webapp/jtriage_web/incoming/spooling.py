"""Waitress keeps a large body in the temporary folder, and would hang up on the client if that is full."""

import io
import logging
import shutil
import tempfile
from contextlib import suppress
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from jtriage.model.language import Text
from jtriage_web.incoming.bodies import BODY_BYTES
from jtriage_web.refusals import Refusal

_NO_ROOM = Text(
    "The server's temporary folder is full, so it cannot take a large log now. Please try again later, "
    "or send only the first 100 lines and the lines near the first error.",
    "服务器的临时文件夹已满，暂时不能接收大的日志。请稍后再试，或者只提交开头 100 行和第一处报错前后的内容。",
)


def has_room() -> bool:
    """For the largest body that is taken."""
    try:
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(b"\0")
            file.truncate(BODY_BYTES)
        return shutil.disk_usage(tempfile.gettempdir()).free >= BODY_BYTES
    except OSError:
        return False


class _LostBody(io.RawIOBase):
    def readinto(self, _: object) -> int:
        raise Refusal(503, "temp-full", _NO_ROOM)


class _Spool(OverflowableBuffer):
    """When it cannot write, it drops the rest of the body, so that the client can finish and be told."""

    lost = 0

    def append(self, s: bytes) -> None:
        if not self.lost:
            try:
                super().append(s)
                return
            except OSError as error:
                logging.getLogger("jtriage_web").error("cannot write in the temporary folder: %s", error)
                self.close()
        self.lost += len(s)

    def __len__(self) -> int:
        return self.lost or super().__len__()

    def getfile(self) -> Any:
        return _LostBody() if self.lost else super().getfile()

    def close(self) -> None:
        with suppress(OSError):  # closing a file flushes it
            super().close()


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Spool(self.adj.inbuf_overflow)


class SpoolingChannel(HTTPChannel):
    parser_class = _Parser
