"""A package index on a server. It reads pages, sizes and metadata, but never a whole wheel."""

import io
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

from packaging.requirements import Requirement

from installer_gui.base.errors import NetworkFailure
from installer_gui.base.http import ABSENT, UNCOMPRESSED, Http
from installer_gui.base.network_errors import bad_status, host_of
from installer_gui.base.threads import side_by_side
from installer_gui.catalog import pages
from installer_gui.catalog.model import File, Stamp

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

K = TypeVar("K")
V = TypeVar("V")

_MAX_PAGE_BYTES = 64 << 20
_MAX_RANGE_BYTES = 16 << 20
_BLOCK_BYTES = 64 << 10


class RemoteCatalog:
    def __init__(self, name: str, location: str, http: Http) -> None:
        self.name = name
        self.location = location
        self._root = location.rstrip("/") + "/"
        self._http = http
        self._pages: dict[str, tuple[File, ...]] = {}
        self._stamps: dict[File, Stamp] = {}
        self._metadata: dict[File, bytes | None] = {}

    def files(self, projects: Iterable[str]) -> Mapping[str, tuple[File, ...]]:
        return self._remembered(self._pages, projects, self._read_page)

    def stamps(self, files: Iterable[File]) -> Mapping[File, Stamp]:
        return self._remembered(self._stamps, files, self._read_stamp)

    def stamp(self, file: File) -> Stamp:
        return self.stamps([file])[file]

    def metadata(self, file: File) -> bytes | None:
        return self._remembered(self._metadata, [file], self._read_metadata)[file]

    def sizes(self, files: Iterable[File]) -> Mapping[File, int | None]:
        wanted = list(files)
        stamps = self.stamps(file for file in wanted if file.size is None)
        return {file: stamps[file].size if file.size is None else file.size for file in wanted}

    def requirements(self, files: Iterable[File]) -> Mapping[File, tuple[Requirement, ...] | None]:
        found = self._remembered(self._metadata, files, self._read_metadata)
        return {
            f: None if text is None else pages.parse_requirements(text) for f, text in found.items()
        }

    def _remembered(
        self, known: dict[K, V], keys: Iterable[K], read: Callable[[K], V]
    ) -> dict[K, V]:
        wanted = list(dict.fromkeys(keys))
        new = [key for key in wanted if key not in known]
        known.update(zip(new, side_by_side(read, new, self._http.cancel), strict=True))
        return {key: known[key] for key in wanted}

    def _read_page(self, project: str) -> tuple[File, ...]:
        url = f"{self._root}{project}/"
        reply = self._http.ask(url, headers={"Accept": pages.ACCEPT}, max_bytes=_MAX_PAGE_BYTES)
        if reply.status in ABSENT:
            # 403 means both "no such project" and "blocked". Only a block covers the root too.
            blocked = reply.status == 403 and project == "torch"
            if blocked and self._http.ask(self._root, max_bytes=0).status == 403:
                raise bad_status(url, 403)
            return ()
        if reply.status >= 300:
            raise bad_status(url, reply.status)
        if reply.body is None:
            raise self._not_an_index(f"a page is larger than {_MAX_PAGE_BYTES >> 20} MiB")
        text, kind = reply.body.decode(errors="replace"), reply.headers.get("content-type", "")
        try:
            files = pages.parse_page(text, kind, reply.url, project)
        except pages.UnreadablePage as error:
            raise self._not_an_index(str(error)) from error
        # A network's sign-in page answers every request with 200; that is not "no build".
        if not files and project == "torch" and "torch" not in text.lower():
            raise self._not_an_index(text[:500])
        return files

    def _not_an_index(self, details: str) -> NetworkFailure:
        return NetworkFailure(
            "network",
            f"{host_of(self._root)} answered with something that is not a package index.",
            hint="If this network has a sign-in page, open it in a browser first. Otherwise check "
            "the address.",
            details=details,
        )

    def _read_stamp(self, file: File) -> Stamp:
        reply = self._http.ask(file.url, method="HEAD", headers=UNCOMPRESSED, max_bytes=0)
        if reply.status != 200:
            # Signed addresses are often valid for GET only.
            reply = self._http.ask(
                file.url, headers={"Range": "bytes=0-0", **UNCOMPRESSED}, max_bytes=1
            )
        return Stamp.of(reply.status, reply.headers) if reply.status < 300 else Stamp()

    def _read_metadata(self, file: File) -> bytes | None:
        if not file.tags:
            return None
        if file.has_metadata_file:
            reply = self._http.ask(f"{file.url}.metadata", max_bytes=pages.MAX_METADATA_BYTES)
            if reply.status == 200 and reply.body is not None:
                return reply.body
        if size := file.size or self.stamp(file).size:
            return pages.wheel_metadata(io.BufferedReader(_RemoteFile(self._http, file.url, size)))
        return None


class _RemoteFile(io.RawIOBase):
    """A seekable view of a file on a server, enough for zipfile to find one member."""

    def __init__(self, http: Http, url: str, size: int) -> None:
        self._http, self._url, self._size = http, url, size
        self._position = 0
        self._pieces: list[tuple[int, bytes]] = []

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        view = memoryview(buffer)
        end = min(self._size, self._position + len(view))
        if end <= self._position:
            return 0
        data = self._range(self._position, end)
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _range(self, start: int, end: int) -> bytes:
        for offset, data in self._pieces:
            if offset <= start < offset + len(data):
                return data[start - offset : end - offset]
        first = max(0, min(start, self._size - _BLOCK_BYTES))
        last = min(self._size, max(end, start + _BLOCK_BYTES), first + _MAX_RANGE_BYTES)
        headers = {"Range": f"bytes={first}-{last - 1}", **UNCOMPRESSED}
        reply = self._http.ask(self._url, headers=headers, max_bytes=last - first)
        whole = reply.status == 200 and last - first == self._size
        if (
            reply.body is None
            or len(reply.body) != last - first
            or not (whole or reply.status == 206)
        ):
            raise OSError("the server does not serve ranges")
        self._pieces.append((first, reply.body))
        return reply.body[start - first : end - first]
