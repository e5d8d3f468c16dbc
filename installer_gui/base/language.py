"""Translation, by gettext catalogues. Only the window turns it on."""

import contextlib
import gettext
import struct
from collections.abc import Sequence

from installer_gui.base.paths import config_folder, resource

_catalogue = gettext.NullTranslations()


def use_languages(languages: Sequence[str]) -> None:
    """In order of preference, as de-CH or de. The user's own catalogue goes before ours."""
    global _catalogue
    # gettext stops at C, which stands for the English of the source.
    wanted = ["C" if name.split("-")[0] == "en" else name.replace("-", "_") for name in languages]
    _catalogue = gettext.NullTranslations()
    for folder in (config_folder() / "locale", resource("locale")):
        with contextlib.suppress(OSError, ValueError, LookupError, struct.error):
            _catalogue.add_fallback(gettext.translation("torch-wizard", folder, wanted))


def tr(text: str) -> str:
    return _catalogue.gettext(text)


def tr_count(one: str, many: str, count: int) -> str:
    """The count stands in the text as {0}."""
    return _catalogue.ngettext(one, many, count).format(count)


def later(text: str) -> str:
    """Marks text for the catalogue where it is too early to translate it; `tr` it when shown."""
    return text
