"""A proposal and its outcome, in the words that both front ends show."""

from msgspec import Struct

from installer_gui.base.text import listed, size, without_credentials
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
    download = size(proposal.space.download_bytes) if proposal.space.download_bytes else "Nothing"
    if not plan.download_exact:
        download = f"At least {download}" if plan.download_bytes else "Unknown"
    free = "" if proposal.space.free_bytes is None else f", {size(proposal.space.free_bytes)} free"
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
        Row("Disk space", f"About {size(proposal.space.needed_bytes)} needed{free}"),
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
