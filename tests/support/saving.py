"""The ways in which editors, PowerShell and Notepad save the same text."""


def _crlf(text):
    return text.replace("\n", "\r\n")


WAYS = {
    "utf-8": str.encode,
    "mark": lambda text: _crlf(text).encode("utf-8-sig"),
    "utf-16": lambda text: _crlf(text).encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "ansi": lambda text: _crlf(text).encode("cp1252"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}
