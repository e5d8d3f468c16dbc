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
from installer_gui.plan.model import in_torch_family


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

    def records(self) -> dict[str, Path]:
        """Each project's .dist-info folder."""
        return {name: folder for name, _, folder in self._distributions()}

    def files_outside_site(self) -> Iterator[Path]:
        """The scripts and data that packages put elsewhere in the environment."""
        for folder in self.records().values():
            for name in recorded_files(folder):
                path = Path(os.path.normpath(folder.parent / name))
                if name.startswith("..") and path.is_relative_to(self.folder):
                    yield path

    def damaged(self) -> tuple[str, ...]:
        """Those of PyTorch's packages that lack files, as after an interrupted install."""

        def is_whole(folder: Path) -> bool:
            names = [
                n
                for n in recorded_files(folder)
                if not n.startswith("..") and not n.endswith(".pyc")
            ]
            return bool(names) and all(os.path.lexists(f"{folder.parent}/{name}") for name in names)

        records = self.records().items()
        return tuple(
            name for name, folder in records if in_torch_family(name) and not is_whole(folder)
        )


def recorded_files(dist_info: Path) -> list[str]:
    """As the RECORD names them, from site-packages."""
    texts = (
        path.read_text(encoding="utf-8", errors="replace") for path in children(dist_info, "RECORD")
    )
    return [row[0] for text in texts for row in csv.reader(text.splitlines()) if row]


def _requirement(name: str, version: str, folder: Path) -> str:
    try:
        origin = json.loads((folder / "direct_url.json").read_text(encoding="utf-8"))
        url, vcs = origin["url"], origin.get("vcs_info")
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
        url += f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return f"-e {url}" if origin.get("dir_info", {}).get("editable") else f"{name} @ {url}"
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return f"{name}=={version}"
