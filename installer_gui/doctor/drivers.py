"""Which Windows driver AMD validated each ROCm with."""

import re
import tomllib
from functools import cache
from typing import Any

from installer_gui.base.paths import resource
from installer_gui.machine.model import Gpu


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(resource("data", "windows-drivers.toml").read_text(encoding="utf-8"))


def driver_page() -> str:
    return str(_table()["download_page"])


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", version)]


def older_than_validated(gpu: Gpu, rocm: str) -> str | None:
    """A sentence that says so, or None."""
    validated = _table()["validated"]
    known = [release for release in validated if _numbers(release) <= _numbers(rocm)]
    wanted = validated[max(known, key=_numbers)] if known else None
    if not wanted or not gpu.driver_version or _numbers(gpu.driver_version) >= _numbers(wanted):
        return None
    return f"AMD tested this build with driver {wanted} or newer. You have {gpu.driver_version}."
