"""The list of known indexes: ours, unless the user keeps one of their own."""

from typing import Literal

from msgspec import Struct

from installer_gui.base.files import UserFile
from installer_gui.base.paths import config_folder, resource

Channel = Literal["stable", "nightly"]
BuildKind = Literal["rocm", "cpu"]

_INDEX_LIST = UserFile(
    "index list",
    max_bytes=1 << 20,
    hint="Correct the file, or delete it to use the built-in list.",
    keywords=("build", "channel"),
)


class Index(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    url: str
    build: BuildKind
    channel: Channel = "stable"


class _IndexList(Struct, frozen=True):
    index: tuple[Index, ...]


def known_indexes(build: BuildKind, channel: Channel) -> list[Index]:
    own = config_folder() / "indexes.toml"
    path = own if own.exists() else resource("data", "indexes.toml")
    indexes = _INDEX_LIST.read_toml(path, _IndexList).index
    return [index for index in indexes if (index.build, index.channel) == (build, channel)]
