"""The GPU test: what it expects, and what it found."""

from typing import Literal

from msgspec import Struct

from installer_gui.plan.model import Card

Mode = Literal["gpu", "cpu", "auto"]
Status = Literal["passed", "warning", "failed", "skipped"]


class Device(Struct, frozen=True):
    name: str
    gfx: str
    pci_bus: int | None = None
    pci_domain: int | None = None

    def is_card(self, card: Card) -> bool:
        """By target and, where both sides know it, by PCI address: two cards may share a target."""
        places = ((self.pci_bus, card.pci_bus), (self.pci_domain, card.pci_domain))
        return self.gfx == card.gfx and all(None in pair or pair[0] == pair[1] for pair in places)


class Expectation(Struct, frozen=True, kw_only=True):
    """With mode `auto`, for an environment that is not ours, the build decides where to compute."""

    mode: Mode
    # The card that must answer as cuda:0; or else the one that the user probably wants.
    card: Card | None = None
    best_card: Card | None = None
    zentorch: bool = False


class Stage(Struct, frozen=True):
    name: str
    status: Status
    detail: str


class Verification(Struct, frozen=True, kw_only=True):
    passed: bool
    on_gpu: bool
    torch: str | None
    device: Device | None
    stages: tuple[Stage, ...]
    output: str = ""

    @property
    def failure(self) -> Stage | None:
        return next((stage for stage in self.stages if stage.status == "failed"), None)
