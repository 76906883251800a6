"""The NVIDIA driver, the cards that it offers, and their free memory."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jtriage.live.doctor.cache import MB, size_text
from jtriage.live.doctor.machine import NONE_FOUND, Machine, complaint
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement

DRIVER, GPU = Text("NVIDIA driver", "显卡驱动"), Text("GPU", "显卡")
MEMORY = Text("GPU memory", "显存")

_UP_TO = Text("for CUDA up to {version}", "最高支持 CUDA {version}")
_UNREADABLE = Text(
    "for CUDA up to {version}, in a form that Jittor cannot read",
    "最高支持 CUDA {version}，但 Jittor 无法识别这种版本格式",
)
_FREE = Text("{free} free of {total}", "共 {total}，空闲 {free}")
_ROOMIER = Text(
    "{first} on the first card; another has {free} free", "第一张显卡{first}；另有一张空闲 {free}"
)

#: Importing Jittor starts CUDA, cuBLAS and cuDNN on the first card, whatever use_cuda says.
#: That takes more on a large card: an H200 aborted with 500 MB free, and started with 800.
_TO_START, _TO_START_LARGE, _TO_WORK = 256 * MB, 512 * MB, 1024 * MB
_LARGE = 64 * 1024 * MB


class Card(NamedTuple):
    name: str
    arch: int
    bus: str


def driver_and_cards(machine: Machine) -> tuple[Measurement, list[Card]]:
    """Jittor asks nvidia-smi for the version, but on Windows the driver's library."""
    offered = machine.ask("gpus")
    cards = [Card(*card) for card in offered["cards"]]
    version, readable = offered["driver"] if machine.is_windows else None, None
    if not version and (smi := machine.which("nvidia-smi")):
        output = machine.run([smi]).output
        if not (stated := re.search(r"CUDA (?:UMD )?Version *: *(\d+\.\d+)", output)):
            return Measurement(DRIVER, verbatim(complaint(output))), cards
        version, readable = stated[1], None if machine.is_windows else _jittor_reads(machine, smi)
    found = (_UNREADABLE if readable is False else _UP_TO).filled(version=version) if version else NONE_FOUND
    return Measurement(DRIVER, found, {"driver_cuda": version, "driver_readable": readable}), cards


def _jittor_reads(machine: Machine, smi: str) -> bool:
    """It takes the rest of the line for numbers, and from driver 610 a note follows them."""
    status, output = machine.run([smi, "-q", "-u"])
    stated = re.search(r"(?i)CUDA Version[^:]*:(.*)", output)
    return bool(not status and stated and re.fullmatch(r"\d+(?:\.\d+)*", stated[1].strip()))


def listed(cards: Sequence[Card]) -> Measurement:
    names = ", ".join(dict.fromkeys(f"{card.name} (sm_{card.arch})" for card in cards))
    facts = {"gpu_visible": bool(cards), "arch": tuple(sorted({card.arch for card in cards}))}
    return Measurement(GPU, verbatim(names) if cards else NONE_FOUND, facts)


def free_memory(machine: Machine, cards: Sequence[Card]) -> Iterator[Measurement]:
    """Asked of nvidia-smi: the driver's library would take memory from a full card to answer."""
    if not (cards and (smi := machine.which("nvidia-smi"))):
        return
    query = ["--query-gpu=pci.bus_id,memory.free,memory.total", "--format=csv,noheader,nounits"]
    rows = re.findall(r"(?m)^([\w:.]+), (\d+), (\d+)\s*$", machine.run([smi, *query]).output)
    sizes = {_place(bus): (int(free) * MB, int(total) * MB) for bus, free, total in rows}
    # A slice of a card, and one that shares the machine's memory, give no numbers.
    if first := sizes.get(_place(cards[0].bus)):
        free, total = first
        found = _FREE.filled(free=size_text(free), total=size_text(total))
        crowded = free < min(_TO_WORK, total // 2)
        most = max(sizes.get(_place(card.bus), first)[0] for card in cards)
        if crowded and most > free:
            found = _ROOMIER.filled(first=found, free=size_text(most))
        has_room = free >= (_TO_START_LARGE if total >= _LARGE else _TO_START)
        yield Measurement(MEMORY, found, {"gpu_has_room": has_room, "gpu_crowded": crowded})


def _place(bus: str) -> str:
    """nvidia-smi writes the PCI domain with eight digits, and the driver's library with four."""
    return bus.upper().lstrip("0")
