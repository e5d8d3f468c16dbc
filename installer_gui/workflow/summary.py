"""A proposal and its outcome, in the rows and commands that both front ends show."""

import os
import re
import shlex
import sys
from pathlib import Path

from msgspec import Struct

from installer_gui.base.text import listed, size, without_credentials
from installer_gui.install.environment import Environment
from installer_gui.verify.model import Verification
from installer_gui.workflow.choices import Question
from installer_gui.workflow.installing import Installation
from installer_gui.workflow.planning import Proposal

_ADD_ONS = ("torchvision", "torchaudio", "zentorch")


class Row(Struct, frozen=True):
    """`question` is the one whose answer would change it."""

    label: str
    value: str
    question: Question | None = None


def plan_rows(proposal: Proposal) -> list[Row]:
    plan, python = proposal.plan, proposal.plan.python
    cards = listed(f"{c.name} ({c.gfx})" if c.name else c.gfx for c in plan.cards)
    add_ons = listed(
        f"{name} {version.partition('+')[0]}"
        for name in _ADD_ONS
        if (version := plan.version_of(name))
    )
    source, address = plan.index_name, without_credentials(plan.index_url)
    download = size(plan.download_bytes) if proposal.needed_bytes else "Nothing"
    if not plan.download_exact:
        download = f"At least {download}" if plan.download_bytes else "Unknown"
    free = "" if proposal.free_bytes is None else f", {size(proposal.free_bytes)} free"
    rows = [
        Row("Runs on", cards or "The processor", "card"),
        Row(
            "PyTorch",
            plan.torch.partition("+")[0] + (f", with {add_ons}" if add_ons else ""),
            "advanced",
        ),
        Row("ROCm", f"{plan.rocm}, inside the environment" if plan.rocm else "", "advanced"),
        Row("Python", f"{python.label} ({python.executable or 'to be downloaded'})", "advanced"),
        Row("Source", source if address in source else f"{source} ({address})", "advanced"),
        Row("Folder", str(proposal.folder or ""), "folder"),
        Row("Download", download),
        Row("Disk space", f"About {size(proposal.needed_bytes)} needed{free}"),
    ]
    return [row for row in rows if row.value]


def headline(verification: Verification | None, card: str | None = None) -> str:
    """Never says "working" without a computed result."""
    if verification is None:
        return "PyTorch is installed, but has not been tested"
    if not verification.passed:
        return f"The {'GPU ' if verification.on_gpu else ''}test failed"
    where = (card or verification.device.name) if verification.device else "processor"
    return f"PyTorch is working on your {where}"


def outcome_headline(proposal: Proposal, installation: Installation) -> str:
    verification = installation.verification
    device = verification.device if verification else None
    name = next((c.name for c in proposal.plan.cards if device and device.is_card(c)), None)
    text = headline(verification, name)
    if verification is None or verification.passed:
        return text
    if installation.undone:
        return f"{text}, so your environment is back as it was"
    return f"Installed, but {text[0].lower()}{text[1:]}"


def _quoted(text: str, shell: str) -> str:
    if shell == "powershell":
        plain = re.fullmatch(r"[\w:\\./=+-]+", text, re.ASCII)
        # PowerShell takes curly quotes for quotes too.
        return text if plain else "'" + re.sub("(['\u2018-\u201b])", r"\1\1", text) + "'"
    if shell == "fish" and shlex.quote(text) != text:
        return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"
    return shlex.quote(text)


def _shell() -> str:
    return "powershell" if sys.platform == "win32" else Path(os.environ.get("SHELL", "sh")).name


def activation_commands(environment: Environment) -> dict[str, str]:
    """By the name of the shell, the user's own first."""
    scripts, shell = environment.python.parent, _shell()
    if shell == "powershell":
        # Quotes do not protect % in cmd, so each is written outside them, escaped.
        batch = '"' + str(scripts / "activate.bat").replace("%", '"^%"') + '"'
        script = _quoted(str(scripts / "activate.ps1"), shell)
        return {"PowerShell": f"& {script}", "Command Prompt": batch}
    suffix = {"fish": ".fish", "csh": ".csh", "tcsh": ".csh"}.get(shell, "")
    verb = "source" if suffix or shell in ("bash", "zsh") else "."
    return {shell: f"{verb} {_quoted(str(scripts / f'activate{suffix}'), shell)}"}


def install_command(proposal: Proposal) -> str:
    """The command that repeats this plan. Credentials are left out."""
    plan, request = proposal.plan, proposal.request
    words = ["torch-wizard", "install", *([str(proposal.folder)] if proposal.folder else [])]
    gpus = proposal.computer.machine.gpus
    for card in plan.cards:
        words += ["--gpu", card.id] if card.id else []
        if all((gpu.id, gpu.gfx) != (card.id, card.gfx) for gpu in gpus):
            words += ["--gfx", card.gfx]
    flags = {
        "--cpu": request.on_cpu,
        "--zentorch": request.zentorch,
        "--pypi-torch": request.pypi_torch,
    }
    words += [flag for flag, wanted in flags.items() if wanted]
    for flag, value in {
        "--python": request.python or plan.python.label,
        "--torch": plan.torch,
        "--channel": request.channel if request.channel != "stable" else None,
        "--index-url": request.index_url,
        "--package-index": request.package_index,
        "--proxy": request.proxy,
    }.items():
        words += [flag, without_credentials(value)] if value else []
    return " ".join(_quoted(word, _shell()) for word in words)
