"""Warnings about the computer itself, told before anything is downloaded."""

import re
import tomllib
from collections.abc import Sequence

from installer_gui.base.paths import resource
from installer_gui.base.text import listed
from installer_gui.machine.model import Gpu, Machine
from installer_gui.machine.obstacles import interfering_variables
from installer_gui.plan.model import Card, Notice


def readiness(machine: Machine, cards: Sequence[Card], rocm: str | None = None) -> list[Notice]:
    notices: list[Notice] = []
    for gpu in machine.gpus:
        if any(card.id == gpu.id for card in cards):
            notices += filter(None, (_unavailable(machine, gpu), _old_driver(gpu, rocm)))
    if cards and (variables := interfering_variables(machine)):
        names = listed(f"{name}={value}" for name, value in variables.items())
        notices.append(
            Notice(
                f"You have set {names}. That can hide your card from PyTorch or make it pass for "
                "another. Remove it wherever you set it."
            )
        )
    return list(dict.fromkeys(notices))


def _drivers() -> tuple[str, dict[str, str]]:
    table = tomllib.loads(resource("data", "windows-drivers.toml").read_text(encoding="utf-8"))
    return table["download_page"], table["validated"]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", version)]


def _unavailable(machine: Machine, gpu: Gpu) -> Notice | None:
    if gpu.state == "no-driver":
        text = f"AMD's driver is not running for the {gpu.name}, and PyTorch needs it."
        if machine.system.family == "windows":
            return Notice(f"{text} Install AMD Software: Adrenalin Edition.", url=_drivers()[0])
        return Notice(f"{text} Load it with this command.", command="sudo modprobe amdgpu")
    if gpu.state == "no-access" and machine.system.container:
        text = "This container can't use the GPU. Start it with these options."
        return Notice(text, command="--device /dev/kfd --device /dev/dri")
    if gpu.state == "no-access":
        text = "Your account can't use the GPU yet. Run this command, then sign out and back in."
        return Notice(text, command='sudo usermod -aG render,video "$USER"')
    return None


def _old_driver(gpu: Gpu, rocm: str | None) -> Notice | None:
    if not rocm or not gpu.driver_version:
        return None
    page, validated = _drivers()
    known = [release for release in validated if _numbers(release) <= _numbers(rocm)]
    wanted = validated[max(known, key=_numbers)] if known else None
    if not wanted or _numbers(gpu.driver_version) >= _numbers(wanted):
        return None
    text = f"AMD tested this build with driver {wanted} or newer. You have {gpu.driver_version}."
    return Notice(f"{text} If the test fails, update the driver first.", url=page)
