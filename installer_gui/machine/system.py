"""The operating system and the processor."""

import re

from installer_gui.machine.model import Cpu, System
from installer_gui.machine.numbers import number
from installer_gui.snapshot.model import CpuReading, Snapshot

_FIRST_WINDOWS_11_BUILD = 22000
_FIRST_ZEN_FAMILY = 0x17
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}
_PACKAGE_MANAGERS = {
    "fedora": "dnf",
    "rhel": "dnf",
    "debian": "apt",
    "ubuntu": "apt",
    "arch": "pacman",
    "suse": "zypper",
}


def parse_os_release(text: str) -> dict[str, str]:
    pairs = (line.strip().partition("=") for line in text.splitlines())
    return {
        key: re.sub(r"\\(.)", r"\1", value.strip("\"'"))
        for key, equals, value in pairs
        if equals and not key.startswith("#")
    }


def package_manager(release: dict[str, str]) -> str | None:
    relatives = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".lower().split()
    return next((_PACKAGE_MANAGERS[name] for name in relatives if name in _PACKAGE_MANAGERS), None)


def read_system(snapshot: Snapshot) -> System:
    architecture = _ARCHITECTURES.get(snapshot.machine.lower(), snapshot.machine.lower())
    if snapshot.platform == "win32":
        build = number([*snapshot.os_version.split("."), "", ""][2]) or 0
        name = "Windows 11" if build >= _FIRST_WINDOWS_11_BUILD else "Windows 10"
        return System("windows", name, snapshot.os_version, architecture)
    release = parse_os_release(snapshot.files.get("/etc/os-release", ""))
    glibc = re.fullmatch(r"glibc (2\.[0-9]{1,3})\S*", snapshot.libc or "")
    marks = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")
    wsl = "microsoft" in snapshot.os_version.lower() or "/dev/dxg" in snapshot.access
    # systemd calls WSL itself a container.
    marked = any(mark in snapshot.files for mark in (marks[:2] if wsl else marks))
    return System(
        family=snapshot.platform,
        name=release.get("PRETTY_NAME") or release.get("NAME") or snapshot.platform.capitalize(),
        version=snapshot.os_version,
        architecture=architecture,
        distribution=release.get("ID"),
        package_manager=package_manager(release),
        glibc=glibc[1] if glibc else None,
        wsl=wsl,
        container=marked or "container" in snapshot.env,
    )


def read_cpu(reading: CpuReading) -> Cpu:
    stated = reading.vendor.strip().lower()
    vendor = {"authenticamd": "amd", "genuineintel": "intel"}.get(stated, stated)
    return Cpu(
        name=reading.name.strip() or "Unknown processor",
        vendor=vendor,
        zen=vendor == "amd" and reading.family >= _FIRST_ZEN_FAMILY,
        avx512="avx512f" in reading.flags,
    )
