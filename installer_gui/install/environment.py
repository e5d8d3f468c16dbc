"""A Python environment on disk, read without starting its Python."""

import csv
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from packaging.utils import canonicalize_name

from installer_gui.base.files import children


class Environment(Struct, frozen=True):
    """A venv, unless it is told where its interpreter and packages are, as for conda."""

    folder: Path
    interpreter: Path | None = None
    site: Path | None = None

    @property
    def scripts(self) -> Path:
        return self.folder / ("Scripts" if sys.platform == "win32" else "bin")

    @property
    def python(self) -> Path:
        return self.interpreter or self.scripts / ("python.exe" if os.name == "nt" else "python")

    @property
    def site_packages(self) -> Path:
        found = children(self.folder, "lib/python*/site-packages") if os.name != "nt" else []
        return self.site or (found[-1] if found else self.folder / "Lib/site-packages")

    def _distributions(self) -> Iterator[tuple[str, str, Path]]:
        for folder in children(self.site_packages, "*.dist-info"):
            name, _, version = folder.stem.partition("-")
            yield canonicalize_name(name), version, folder

    def installed(self) -> dict[str, str]:
        """Versions by project name."""
        return {name: version for name, version, _ in self._distributions()}

    def requirements(self) -> dict[str, str]:
        """By project name, the line that would install each again from where it came."""
        found = self._distributions()
        return {name: _requirement(name, version, folder) for name, version, folder in found}

    def files_outside_site(self) -> Iterator[Path]:
        """The scripts and data that packages put elsewhere in the environment."""
        for _, _, folder in self._distributions():
            for record in children(folder, "RECORD"):
                rows = csv.reader(record.read_text(encoding="utf-8", errors="replace").splitlines())
                for name in (row[0] for row in rows if row and row[0].startswith("..")):
                    path = Path(os.path.normpath(folder.parent / name))
                    if path.is_relative_to(self.folder):
                        yield path


def _requirement(name: str, version: str, folder: Path) -> str:
    try:
        origin = json.loads((folder / "direct_url.json").read_text(encoding="utf-8"))
        url, vcs = origin["url"], origin.get("vcs_info")
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
        url += f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return f"-e {url}" if origin.get("dir_info", {}).get("editable") else f"{name} @ {url}"
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return f"{name}=={version}"
