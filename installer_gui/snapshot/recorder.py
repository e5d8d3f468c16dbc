"""Copies small files and links into a snapshot. What cannot be read is simply absent."""

import contextlib
import os
from pathlib import Path

from installer_gui.base.files import children

_MAX_FILE_BYTES = 1 << 16


class Recorder:
    """Paths are recorded as they look from `root`, the top of the file system being read."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self.files: dict[str, str] = {}
        self.links: dict[str, str] = {}

    def locate(self, name: str) -> Path:
        return self._root / name.lstrip("/") if self._root else Path(name)

    def matches(self, folder: str, pattern: str = "*") -> list[str]:
        found = children(self.locate(folder), pattern)
        if self._root:
            return [f"/{path.relative_to(self._root).as_posix()}" for path in found]
        return [str(path) for path in found]

    def read(self, name: str, max_bytes: int = _MAX_FILE_BYTES) -> str | None:
        try:
            with self.locate(name).open("rb") as file:
                return file.read(max_bytes).decode(errors="replace")
        except (OSError, ValueError):
            return None

    def record(self, name: str, max_bytes: int = _MAX_FILE_BYTES) -> None:
        if (text := self.read(name, max_bytes)) is not None:
            self.files[name] = text

    def record_presence(self, name: str) -> None:
        """For files whose content is large, binary or private."""
        if os.path.lexists(self.locate(name)):
            self.files[name] = ""

    def record_link(self, name: str) -> None:
        with contextlib.suppress(OSError):
            if self.locate(name).is_symlink():
                target = self.locate(name).resolve()
                inside = self._root and target.is_relative_to(self._root)
                self.links[name] = (
                    f"/{target.relative_to(self._root).as_posix()}"
                    if self._root and inside
                    else str(target)
                )
