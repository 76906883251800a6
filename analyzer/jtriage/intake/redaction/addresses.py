"""IP addresses, which must be told from versions of four numbers."""

import re

from jtriage.model.text import compiled

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = (
    r"(?a)(?=\d{1,3}\.\d)(?:(?<![\w.+-])|(?<=%[0-9A-Fa-f]{2})|(?<=remote\+))"
    rf"(?:{_OCTET}\.){{3}}{_OCTET}(?![\w-]|\.\w)"
)
_IPV6 = r"(?a)(?<![\w:])(?:2[0-9a-f]{3}|fe80|f[cd][0-9a-f]{2}):(?::?[0-9a-f]{1,4}+:?){2,7}+(?![\w:])"
_BEFORE_ADDRESS = (
    r"(?i)(?://|@|%2B|%40|remote\+"
    r"|\b(?:host|ip|addr|address|server|proxy|inet|ssh|ping|connect\w*+ to)\W{1,3})$"
)
_BEFORE_VERSION = (
    r"(?i)(?:version|release|driver|cuda|cudnn|nccl|tensorrt|jittor|[=<>~]=|\w\(|[a-z]/|版本)\W{0,3}$"
)
#: Packages whose versions have reached 10, where private addresses begin.
_PACKAGE = r"(?i)nvidia[-_]|cu(?:fft|rand|solver|sparse|blas|dnn)|tensorrt|nvinfer"


def mask_addresses(text: str) -> str:
    return compiled(_IPV6).sub("2001:db8::1", compiled(_IPV4).sub(_ipv4, text))


def _ipv4(found: re.Match[str]) -> str:
    """Jittor, cuDNN and kernels have versions of four numbers, all of which begin low."""
    first = int(found[0].partition(".")[0])
    if first in (0, 127, 255):
        return found[0]
    line = found.string[max(0, found.start() - 240) : found.start()].rpartition("\n")[2]
    before, after = line[-24:], found.string[found.end() : found.end() + 3]
    if compiled(_BEFORE_ADDRESS).search(before) or compiled(r":\d\d").match(after):
        return "192.0.2.1"
    is_version = (
        (first < 14 and first != 10)
        or (first == 10 and compiled(_PACKAGE).search(line))
        or (first < 100 and compiled(_BEFORE_VERSION).search(before))
    )
    return found[0] if is_version else "192.0.2.1"
