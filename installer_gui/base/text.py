"""Turning bytes and numbers into text that is safe to show."""

import codecs
import locale
import re
import sys
from collections.abc import Iterable
from typing import Literal

from installer_gui.base.language import tr

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SINGLE_BYTE_LINE = re.compile(rb"[ -~]{16}\r?\n")
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]{1,4096}@")


def decode_file(data: bytes) -> str:
    """Text as editors and PowerShell save it: with or without a mark, UTF-8, UTF-16 or ANSI."""
    # PowerShell's `>` writes UTF-16, and another program may then append single bytes.
    if b"\n\0" in data and _SINGLE_BYTE_LINE.search(data):
        data = data.replace(codecs.BOM_UTF16_LE, b"").replace(b"\0", b"")
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    head = data[:512]
    if head.count(0) > len(head) // 4:
        little_endian = head[1::2].count(0) > head[::2].count(0)
        return data.decode("utf-16-le" if little_endian else "utf-16-be", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(locale.getencoding() if sys.platform == "win32" else "cp1252", "replace")


def decode_output(data: bytes) -> str:
    """Console programs on Windows may write the OEM code page; a bad byte is never fatal."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("oem" if sys.platform == "win32" else "utf-8", "replace")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """Text from a file or a tool, with nothing left that a terminal would obey."""
    return _CONTROL.sub("", without_colour(text))


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def size(count: int) -> str:
    """A download or disk size, in decimal units."""
    if count >= 999_500_000_000:
        return f"{count / 1e12:.1f} TB"
    if count >= 999_500_000:
        return f"{count / 1e9:.1f} GB"
    if count >= 999_500:
        return f"{count / 1e6:.0f} MB"
    return f"{count / 1e3:.0f} kB"


def memory_size(count: int) -> str:
    """Memory as the box states it: binary units, rounded."""
    return f"{count / 2**30:.0f} GB" if count >= 0.95 * 2**30 else f"{count / 2**20:.0f} MB"


def listed(items: Iterable[str], conjunction: Literal["and", "or"] = "and") -> str:
    *others, last = list(items) or [""]
    form = tr("{0} and {1}") if conjunction == "and" else tr("{0} or {1}")
    return form.format(", ".join(others), last) if others else last
