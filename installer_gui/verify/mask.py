"""Finds, by trial, the HIP_VISIBLE_DEVICES value under which cuda:0 is the chosen card.

No list that the system gives is HIP's numbering, and the unmasked runtime may crash. So each
value is tried in a fresh process, and believed only if the right PCI bus answers.
"""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from installer_gui.base.text import listed
from installer_gui.machine.model import Machine
from installer_gui.plan.model import Card, Notice
from installer_gui.verify.model import Device
from installer_gui.verify.transcript import Transcript

MASK_STAGES = ("load", "device")


class MaskChoice(Struct, frozen=True):
    """`cards` are the chosen ones with cuda:0 first, which is not always ours to decide."""

    mask: str | None
    cards: tuple[Card, ...]
    notices: tuple[Notice, ...] = ()


def needs_mask(machine: Machine, cards: Sequence[Card]) -> bool:
    """WSL shows no PCI devices, so there a second card may be hidden from us."""
    present = [gpu for gpu in machine.amd_gpus if gpu.in_service]
    return bool(cards) and (len(present) > 1 or machine.system.wsl)


class _TorchDoesNotLoad(Exception):
    pass


def find_mask(
    machine: Machine, cards: Sequence[Card], trial: Callable[[str], Transcript]
) -> MaskChoice:
    @cache
    def devices_under(mask: str) -> tuple[Device, ...]:
        transcript = trial(mask)
        load = transcript.last.get("load")
        if load is None or load.event == "error":
            raise _TorchDoesNotLoad
        return transcript.devices

    def mask_of(card: Card, with_uuid: bool) -> str | None:
        candidates = mask_candidates(machine, card, with_uuid)
        return next(
            (m for m in candidates if any(d.is_card(card) for d in devices_under(m)[:1])), None
        )

    first, notices = cards[0], []
    try:
        masks = {card: mask for card in cards if (mask := mask_of(card, len(cards) == 1))}
        if first not in masks:
            text = f"PyTorch did not find the {first.label}, so the card could not be selected."
            return MaskChoice(None, tuple(cards), (Notice(text),))
        if absent := [card.label for card in cards if card not in masks]:
            notices.append(Notice(f"PyTorch did not find the {listed(absent)}."))
        mask = ",".join(dict.fromkeys(masks.values()))
        together = devices_under(mask)
    except _TorchDoesNotLoad:
        text = "PyTorch does not load, so the card could not be selected."
        return MaskChoice(None, tuple(cards), (Notice(text),))
    leader = next((card for card in masks if together and together[0].is_card(card)), None)
    if leader is None:
        notices.append(
            Notice(f"PyTorch fails with these cards together, so it sees only the {first.label}.")
        )
        return MaskChoice(masks[first], tuple(cards), tuple(notices))
    if leader != first:
        # On Windows the mask filters, but never reorders.
        notices.append(Notice(f"AMD's runtime puts the {leader.label} first, so that is cuda:0."))
    return MaskChoice(mask, (leader, *(card for card in cards if card != leader)), tuple(notices))


def mask_candidates(machine: Machine, card: Card, with_uuid: bool) -> list[str]:
    """A UUID goes first, because it still means this card after the cards are renumbered."""
    uuids = [gpu.uuid for gpu in machine.gpus if gpu.id == card.id and gpu.uuid and with_uuid]
    # Windows counts adapters before HIP drops those that it cannot use.
    counted = machine.gpus if machine.system.family == "windows" else machine.amd_gpus
    slots = max(2, sum(gpu.partitions for gpu in counted))
    return [*uuids, *map(str, range(slots))]
