"""What a user's project asks for."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


class Need(Struct, frozen=True):
    """`text` is as uv takes it. `requirement` is None where only a build would tell the name."""

    text: str
    requirement: Requirement | None = None
    hashes: tuple[str, ...] = ()

    @property
    def project(self) -> str:
        return canonicalize_name(self.requirement.name) if self.requirement else ""

    @property
    def line(self) -> str:
        return " ".join([self.text, *(f"--hash={digest}" for digest in self.hashes)])

    def applies(self, markers: Mapping[str, str]) -> bool:
        return self.requirement is None or applies(self.requirement, markers)


def applies(requirement: Requirement, markers: Mapping[str, str]) -> bool:
    try:
        return not requirement.marker or requirement.marker.evaluate({"extra": "", **markers})
    except (ValueError, KeyError):
        # A comparison that has no meaning here; uv takes it as true too.
        return True


class Source(Struct, frozen=True):
    """`option` is pip's: index-url, extra-index-url or find-links."""

    option: str
    location: str


class Project(Struct, kw_only=True):
    needs: list[Need] = []
    constraints: list[Need] = []
    sources: list[Source] = []
    # Arguments for uv, such as --no-binary=NAME.
    options: list[str] = []
    # Lines that we read but do not obey.
    ignored: list[str] = []
    python: str | None = None
    folder: Path | None = None
