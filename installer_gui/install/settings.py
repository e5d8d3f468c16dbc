"""Variables that an environment sets for itself, in a .pth file: they hold without activation."""

import json
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from installer_gui.base.errors import Refusal
from installer_gui.base.files import UserFile, replace_text
from installer_gui.plan.model import Card

MASK_VARIABLE = "HIP_VISIBLE_DEVICES"
# Python runs .pth files in name order; this one goes before any that might import torch.
_FILE_NAME = "00_torch_wizard_gpu.pth"
_RECORD = "# settings: "
_SETTINGS_FILE = UserFile("settings file", max_bytes=1 << 20, hint="Delete it.")


class Settings(Struct, frozen=True, kw_only=True):
    """Whoever sets a variable to something new for one run still gets what they asked for."""

    format: int = 1
    # The card that the mask stands for, since its number can come to mean another.
    card: Card | None = None
    defaults: dict[str, str] = {}
    # Variables to ignore, but only while they have these stale values.
    ignored: dict[str, str] = {}

    @property
    def mask(self) -> str | None:
        return self.defaults.get(MASK_VARIABLE)


def with_choice(settings: Settings, mask: str | None, cards: Sequence[Card]) -> Settings:
    defaults = {name: value for name, value in settings.defaults.items() if name != MASK_VARIABLE}
    if mask is None:
        return replace(settings, card=None, defaults=defaults)
    return replace(settings, card=cards[0], defaults=defaults | {MASK_VARIABLE: mask})


def read_settings(site_packages: Path) -> Settings:
    """A missing or mangled file has none; the test then shows what that does."""
    path = site_packages / _FILE_NAME
    try:
        record = _SETTINGS_FILE.read_text(path).partition(_RECORD)[2].partition("\n")[0]
        return _SETTINGS_FILE.parse_json(record, Settings, path)
    except Refusal:
        return Settings()


def write_settings(site_packages: Path, settings: Settings) -> None:
    path = site_packages / _FILE_NAME
    if not settings.defaults and not settings.ignored:
        path.unlink(missing_ok=True)
        return
    lines = [
        "# Written by Torch Wizard: the card and variables for PyTorch in this environment.",
        _RECORD + json.dumps(msgspec.to_builtins(settings)),
        *(
            f"import os; os.environ.get({name!a}) == {value!a} and os.environ.pop({name!a})"
            for name, value in settings.ignored.items()
        ),
        *(f"import os; os.environ.setdefault({n!a}, {v!a})" for n, v in settings.defaults.items()),
    ]
    replace_text(path, "\n".join(lines) + "\n")
