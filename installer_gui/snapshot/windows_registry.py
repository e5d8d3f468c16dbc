"""Raw readings from the Windows registry."""

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
import itertools
import re
import winreg
from collections.abc import Iterator
from pathlib import Path

from installer_gui.snapshot.model import (
    CLASS_KEYS,
    DISPLAY_CLASS_GUID,
    SMART_APP_CONTROL_KEY,
    Binary,
    CpuReading,
    RegistryValues,
)

_MACHINE = winreg.HKEY_LOCAL_MACHINE
_READ_64 = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
_DRIVER_VALUES = (
    *("DriverDesc", "ProviderName", "DriverVersion", "DriverDate", "InfPath", "InfSection"),
    *("MatchingDeviceId", "RadeonSoftwareVersion", "RadeonSoftwareEdition", "ReleaseVersion"),
    *("HardwareInformation.qwMemorySize", "HardwareInformation.MemorySize"),
    *("HardwareInformation.AdapterString", "HardwareInformation.ChipType"),
)
# IsProcessorFeaturePresent's numbers, under the names that Linux gives the same features.
_CPU_FEATURES = {"sse4_1": 37, "sse4_2": 38, "avx": 39, "avx2": 40, "avx512f": 41}


def _subkeys(hive: int, path: str) -> Iterator[str]:
    with contextlib.suppress(OSError), winreg.OpenKey(hive, path, access=_READ_64) as key:
        for number in itertools.count():
            yield winreg.EnumKey(key, number)


def _values(hive: int, path: str, names: tuple[str, ...]) -> RegistryValues | None:
    """None if the key is missing or closed to us."""
    found: RegistryValues = {}
    try:
        with winreg.OpenKey(hive, path, access=_READ_64) as key:
            for name in names:
                with contextlib.suppress(OSError):
                    value = winreg.QueryValueEx(key, name)[0]
                    found[name] = Binary(value.hex()) if isinstance(value, bytes) else value
    except OSError:
        return None
    return found


def read_display_drivers() -> dict[str, RegistryValues | None]:
    display = rf"{CLASS_KEYS}\{DISPLAY_CLASS_GUID}"
    path = display.removeprefix("HKLM\\")
    return {
        rf"{display}\{name}": _values(_MACHINE, rf"{path}\{name}", _DRIVER_VALUES)
        for name in _subkeys(_MACHINE, path)
        if name.isdecimal()
    }


def read_policies() -> dict[str, RegistryValues | None]:
    path = SMART_APP_CONTROL_KEY.removeprefix("HKLM\\")
    return {SMART_APP_CONTROL_KEY: _values(_MACHINE, path, ("VerifiedAndReputablePolicyState",))}


def read_cpu() -> CpuReading:
    names = ("VendorIdentifier", "ProcessorNameString", "Identifier")
    values = _values(_MACHINE, r"HARDWARE\DESCRIPTION\System\CentralProcessor\0", names) or {}
    vendor, name, identifier = (str(values.get(name) or "").strip() for name in names)
    family = re.search(r"Family (\d+)", identifier)
    has = ctypes.WinDLL("kernel32").IsProcessorFeaturePresent
    flags = tuple(flag for flag, number in _CPU_FEATURES.items() if has(number))
    return CpuReading(vendor, name, int(family[1]) if family else 0, flags)


def registered_pythons() -> Iterator[Path]:
    """The interpreters that PEP 514 describes, 32-bit ones included."""
    for hive, top in (
        (winreg.HKEY_CURRENT_USER, r"Software\Python"),
        (_MACHINE, r"Software\Python"),
        (_MACHINE, r"Software\WOW6432Node\Python"),
    ):
        for company in _subkeys(hive, top):
            for tag in _subkeys(hive, rf"{top}\{company}"):
                key = rf"{top}\{company}\{tag}\InstallPath"
                values = _values(hive, key, ("ExecutablePath", "")) or {}
                if executable := values.get("ExecutablePath"):
                    yield Path(str(executable))
                elif folder := values.get(""):
                    yield Path(str(folder), "python.exe")
