"""A virtual environment on disk, read without starting its Python."""

import os
import sys
from pathlib import Path

from msgspec import Struct
from packaging.utils import canonicalize_name

from installer_gui.base.files import children


class Environment(Struct, frozen=True):
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def site_packages(self) -> Path:
        found = children(self.folder, "lib/python*/site-packages") if os.name != "nt" else []
        return found[-1] if found else self.folder / "Lib/site-packages"

    def installed(self) -> dict[str, str]:
        """Versions by project name."""
        stems = (path.stem.partition("-") for path in children(self.site_packages, "*.dist-info"))
        return {canonicalize_name(name): version for name, _, version in stems}
