"""The refusal when nothing fits: for what there is no build, and what would work."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from installer_gui.base.errors import Refusal
from installer_gui.base.text import listed
from installer_gui.machine.model import Machine
from installer_gui.plan.builds import Build
from installer_gui.plan.cards import cpu_hint
from installer_gui.plan.model import Card
from installer_gui.plan.pythons import within
from installer_gui.plan.request import Request
from installer_gui.plan.wishes import version_matches

NO_BUILD = ("no-build", "only-nightly")
_MOST_VERSIONS_NAMED = 6


class Findings(Struct):
    """What the search saw on its way."""

    searched: list[str] = []
    # Builds with every file for at least one Python, whatever the user fixed.
    offered: list[Build] = []
    # Why builds that the user's choices allow were passed over, newest first.
    passed_over: list[tuple[Build, str]] = []
    has_torch: bool = False
    has_nightly: bool = False
    on_other_system: bool = False


def is_wanted(build: Build, request: Request) -> bool:
    if not version_matches(build.torch, request.torch):
        return False
    if not SpecifierSet(request.torch_range or "").contains(build.torch, prereleases=True):
        return False
    if build.rocm and not version_matches(build.rocm, request.rocm):
        return False
    if build.rocm and request.rocm_before and build.rocm >= Version(request.rocm_before):
        return False
    named = str(build.torch) == request.torch or (build.rocm and str(build.rocm) == request.rocm)
    return request.channel == "nightly" or not build.is_prerelease or bool(named)


def no_build(
    machine: Machine, request: Request, cards: Sequence[Card], python: str, found: Findings
) -> Refusal:
    system = machine.system.family_name
    if cards:
        names = listed(f"the {c.name} ({c.gfx})" if c.name else c.gfx for c in cards)
        subject = f"PyTorch build for {names} on {system}"
    else:
        kind = "PyTorch with a matching zentorch" if request.zentorch else "CPU build of PyTorch"
        subject = f"{kind} for {system}"
    wanted = [build for build in found.offered if is_wanted(build, request)]
    pythons = sorted(
        {p for build in wanted for p in build.pythons(machine.system)},
        key=lambda p: (p.free_threaded, p.release),
    )
    if (
        python
        and pythons
        and all(re.sub(r"(\.\d+)\.\d+", r"\1", python) != p.label for p in pythons)
    ):
        return _refusal(
            f"There is no {subject} with Python {python}.",
            f"It exists for Python {listed(p.label for p in pythons)}. Choose one of those, or "
            "leave the Python open and we find or download one.",
        )
    if pythons and not python and not any(within(request.python_range, p) for p in pythons):
        return _refusal(
            f"There is no {subject} with Python {request.python_range}, which the project "
            "asks for.",
            f"It exists for Python {listed(p.label for p in pythons)}. Choose one of those "
            "yourself to try the project with it anyway.",
        )
    if wanted:
        build, why = next(pair for pair in found.passed_over if pair[0] in wanted)
        return _refusal(
            f"There is no complete {subject}. The newest is {build.label}, but {why}.",
            "Leave the Python and versions open, or try later: an upload may be under way.",
        )
    stable = [b for b in found.offered if request.channel == "nightly" or not b.is_prerelease]
    if stable:
        fixed = listed(
            f"{name} {version}"
            for name, version in (("PyTorch", request.torch), ("ROCm", request.rocm))
            if version
        )
        fixed = fixed or f"a ROCm before {request.rocm_before}"
        return _refusal(
            f"There is no {subject} with {fixed}.",
            f"On offer: {_some(build.label for build in stable)}.",
        )
    hints = [] if found.has_torch else ["It has no such PyTorch for any card: check its address."]
    if nightly := bool(found.offered or found.has_nightly):
        hints.append("There is a nightly build, which is untested: add --channel nightly.")
    if found.on_other_system:
        hints.append(f"It exists for {'Linux' if system == 'Windows' else 'Windows'}.")
    if len(cards) > 1:
        hints.append("Try one card at a time.")
    if cards:
        hints.append(cpu_hint(machine))
    elif request.zentorch:
        hints.append("Add --cpu instead, for PyTorch without zentorch.")
    gap = (
        f" {found.passed_over[0][0].label} is there, but {found.passed_over[0][1]}."
        if found.passed_over
        else ""
    )
    places = listed(found.searched, "or") or "the index list"
    return Refusal(
        "only-nightly" if nightly else "no-build",
        f"There is no {'stable ' if nightly else ''}{subject} in {places}.{gap}",
        hint=" ".join(hints) or "Check the index address, or leave it open.",
    )


def _refusal(message: str, hint: str) -> Refusal:
    return Refusal("no-build", message, hint=hint)


def _some(labels: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    more = ["older ones"] if len(distinct) > _MOST_VERSIONS_NAMED else []
    return listed(distinct[:_MOST_VERSIONS_NAMED] + more)
