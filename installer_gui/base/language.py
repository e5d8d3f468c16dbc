"""Translation, by gettext catalogues in resources/locale. Only the window turns it on."""

import gettext
from collections.abc import Sequence
from pathlib import Path

from installer_gui.base.paths import resource

_catalogue = gettext.NullTranslations()


def use_languages(languages: Sequence[str], folder: Path | None = None) -> None:
    """In order of preference, as de_CH or de. English is what the source says."""
    global _catalogue
    wanted = ["C" if name.partition("_")[0] == "en" else name for name in languages]
    _catalogue = gettext.translation(
        "torch-wizard", folder or resource("locale"), wanted, fallback=True
    )


def tr(text: str) -> str:
    return _catalogue.gettext(text)


def later(text: str) -> str:
    """Marks text for the catalogue where it is too early to translate it; `tr` it when shown."""
    return text
