"""A plan: the one value that the review page shows and the install carries out."""

import re
from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from installer_gui.catalog.model import Catalog, File

_TORCH_FAMILY = re.compile(
    r"torch|torchvision|torchaudio|zentorch|(pytorch-)?triton(-rocm)?|rocm(-.*)?|amd-torch.*"
)


def in_torch_family(project: str) -> bool:
    """The projects that only work as one set. PyPI has other builds or placeholders of them."""
    return _TORCH_FAMILY.fullmatch(project) is not None


class Card(Struct, frozen=True):
    """A chosen GPU by its identity. Only `gfx` is known of a card that we cannot see."""

    gfx: str
    name: str | None = None
    id: str | None = None
    pci_domain: int | None = None
    pci_bus: int | None = None

    @property
    def label(self) -> str:
        return self.name or f"{self.gfx} card"


class Interpreter(Struct, frozen=True):
    """A 64-bit CPython. With no executable, it is one that uv can download."""

    version: str
    free_threaded: bool = False
    executable: str | None = None

    @property
    def release(self) -> tuple[int, int]:
        major, minor = re.findall(r"\d+", self.version)[:2]
        return int(major), int(minor)

    @property
    def short_version(self) -> str:
        return "{}.{}".format(*self.release)

    @property
    def label(self) -> str:
        return self.short_version + ("t" if self.free_threaded else "")


class Pin(Struct, frozen=True):
    project: str
    version: str
    extras: tuple[str, ...] = ()
    origin: Literal["torch-index", "package-index"] = "torch-index"

    @property
    def requirement(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return f"{self.project}{extras}=={self.version}"


class Download(Struct, frozen=True):
    file: File
    source: str
    size: int

    @property
    def project(self) -> str:
        return self.file.project

    @property
    def version(self) -> str:
        return str(self.file.version)


class Notice(Struct, frozen=True):
    """A warning, with the command or page that puts it right."""

    text: str
    command: str | None = None
    url: str | None = None


class Plan(Struct, frozen=True, kw_only=True):
    cards: tuple[Card, ...]
    python: Interpreter
    torch: str
    rocm: str | None
    index_name: str
    index_url: str
    package_index: str | None
    pins: tuple[Pin, ...]
    # Everything that we expect to arrive, dependencies included.
    downloads: tuple[Download, ...]
    download_exact: bool
    reasons: tuple[str, ...]
    warnings: tuple[Notice, ...] = ()
    # What PyTorch's packages demand of ordinary libraries.
    limits: tuple[str, ...] = ()
    # A kit's copy of the Python, to unpack instead of downloading one.
    python_archive: str | None = None

    @property
    def gfx(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(card.gfx for card in self.cards))

    @property
    def projects(self) -> tuple[str, ...]:
        return tuple(download.project for download in self.downloads)

    @property
    def versions(self) -> dict[str, str]:
        return {download.project: download.version for download in self.downloads}

    @property
    def download_bytes(self) -> int:
        return sum(download.size for download in self.downloads)

    def version_of(self, project: str) -> str | None:
        return next((pin.version for pin in self.pins if pin.project == project), None)


class Sources(Protocol):
    """What planning may ask of the world, each only when it needs to."""

    def torch_indexes(self) -> Sequence[Catalog]:
        """Where the requested PyTorch may be, in the order to try."""

    def nightly_indexes(self) -> Sequence[Catalog]:
        """Not consented to, so consulted only to say whether they would work."""

    def package_index(self) -> Catalog: ...

    def downloadable_pythons(self) -> Sequence[Interpreter]: ...
