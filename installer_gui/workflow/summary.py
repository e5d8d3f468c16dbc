"""A proposal and its outcome, in the words that both front ends show."""

from pathlib import Path

from msgspec import Struct

from installer_gui.base.text import listed, size, without_credentials
from installer_gui.plan.model import Plan
from installer_gui.transfer.kit import Manifest
from installer_gui.verify.model import Verification
from installer_gui.workflow.adding import Added, Addition
from installer_gui.workflow.choices import Question
from installer_gui.workflow.extras import some_of
from installer_gui.workflow.installing import Installation
from installer_gui.workflow.kit_planning import KitProposal
from installer_gui.workflow.planning import Proposal

_ADD_ONS = ("torchvision", "torchaudio", "zentorch")


class Row(Struct, frozen=True):
    """`question` is the one whose answer would change it."""

    label: str
    value: str
    question: Question | None = None


def _torch_rows(plan: Plan) -> list[Row]:
    add_ons = listed(
        f"{name} {version.partition('+')[0]}"
        for name in _ADD_ONS
        if (version := plan.version_of(name))
    )
    return [
        Row(
            "PyTorch",
            plan.torch.partition("+")[0] + (f", with {add_ons}" if add_ons else ""),
            "advanced",
        ),
        Row("ROCm", f"{plan.rocm}, inside the environment" if plan.rocm else "", "advanced"),
    ]


def _source(plan: Plan) -> str:
    source, address = plan.index_name, without_credentials(plan.index_url)
    return source if address in source else f"{source} ({address})"


def _download(proposal: Proposal) -> str:
    plan, space, extras = proposal.plan, proposal.space, proposal.extras
    if proposal.request.kit:
        return "Nothing"
    more = bool(extras and extras.arriving != {})
    if not space.download_bytes and plan.download_exact:
        return "Only the project's packages" if more else "Nothing"
    amount = size(space.download_bytes)
    if not plan.download_exact:
        amount = f"At least {amount}" if plan.download_bytes else "Unknown"
    return amount + ", and the project's packages" * more


def plan_rows(proposal: Proposal) -> list[Row]:
    plan, python, space, kit = (
        proposal.plan,
        proposal.plan.python,
        proposal.space,
        proposal.request.kit,
    )
    cards = listed(f"{c.name} ({c.gfx})" if c.name else c.gfx for c in plan.cards)
    free = "" if space.free_bytes is None else f", {size(space.free_bytes)} free"
    origin = python.executable or ("from the kit" if kit else "to be downloaded")
    rows = [
        Row("Runs on", cards or "The processor", "card"),
        *_torch_rows(plan),
        Row("Python", f"{python.label} ({origin})", "advanced"),
        Row("Packages", proposal.extras.summary if proposal.extras else "", "project"),
        Row("Source", f"The kit {kit}") if kit else Row("Source", _source(plan), "advanced"),
        Row("Folder", str(proposal.folder or ""), "folder"),
        Row("Download", _download(proposal)),
        Row(
            "Disk space",
            f"About {size(space.needed_bytes)} needed{free}" * bool(space.needed_bytes),
        ),
    ]
    return [row for row in rows if row.value]


def plan_notes(proposal: Proposal) -> list[str]:
    return [*proposal.plan.reasons, *(proposal.extras.notes if proposal.extras else ())]


def addition_rows(addition: Addition) -> list[Row]:
    if addition.other_torch:
        return plan_rows(addition.other_torch)
    return [
        Row("Packages", addition.extras.summary),
        Row("PyTorch", f"{addition.extras.wanted.held.versions['torch']}, kept as it is"),
        Row("Folder", str(addition.environment.folder)),
    ]


def addition_notes(addition: Addition) -> list[str]:
    return plan_notes(addition.other_torch) if addition.other_torch else addition.extras.notes


def added_headline(added: Added) -> str:
    if added.undone:
        return f"{headline(added.verification)}, so your environment is back as it was"
    count = len(added.installed)
    done = (
        f"Installed {count} package{'s' * (count > 1)}" if count else "It had all of that already"
    )
    return f"{done}. {headline(added.verification)}" if added.verification else done


def kit_rows(proposal: KitProposal) -> list[Row]:
    plan, needs = proposal.plan, proposal.wanted.needs
    python = "included" if proposal.wish.with_python else "must be installed on those computers"
    about = "About" if plan.download_exact and not needs else "At least"
    rows = [
        Row("For", f"{listed(plan.gfx) or 'The processor'} on {proposal.family.capitalize()}"),
        *_torch_rows(plan),
        Row("Python", f"{plan.python.label} ({python})"),
        Row("Packages", some_of([need.project for need in needs])),
        Row("Source", _source(plan)),
        Row("Folder", str(proposal.wish.folder)),
        Row("Size", f"{about} {size(plan.download_bytes)}"),
    ]
    return [Row(row.label, row.value) for row in rows if row.value]


def kit_outcome(folder: Path, manifest: Manifest) -> str:
    return (
        f"The kit is in {folder} ({size(manifest.size_bytes)}). Copy that folder and Torch Wizard "
        "to the other computer."
    )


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
