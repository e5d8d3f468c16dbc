"""Reading the files that users give us, and writing ours."""

import json
import os
import re
import stat
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from installer_gui.base.errors import Refusal
from installer_gui.base.text import decode_file

T = TypeVar("T")

MAX_DEPTH = 32
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]', re.DOTALL)


class UserFile(msgspec.Struct, frozen=True):
    """A kind of file: its name in messages, its limits, and how to get a good one."""

    kind: str
    max_bytes: int
    newest_format: int
    hint: str
    # In a file that people write, the keys whose values are words of ours, in any letter case.
    keywords: tuple[str, ...] = ()

    def refusal(self, path: Path | str, problem: str) -> Refusal:
        message = f"Can't read the {self.kind} {path}: {problem}."
        return Refusal("unreadable-input", message, hint=self.hint)

    def read_text(self, path: Path) -> str:
        try:
            if stat.S_ISDIR(path.stat().st_mode):
                raise self.refusal(path, "it is a folder")
            with path.open("rb") as file:
                return self.read_stream(file, path)
        except OSError as error:
            raise self.refusal(path, (error.strerror or str(error)).lower()) from error

    def read_stream(self, stream: BinaryIO, path: Path | str) -> str:
        data = stream.read(self.max_bytes + 1)
        if len(data) > self.max_bytes:
            raise self.refusal(path, f"it is larger than the limit of {self.max_bytes >> 20} MiB")
        return decode_file(data).replace("\r\n", "\n").replace("\r", "\n")

    def read_json(self, path: Path, model: type[T]) -> T:
        return self.parse_json(self.read_text(path), model, path)

    def parse_json(self, text: str, model: type[T], path: Path | str) -> T:
        self._check_depth(text, path)
        try:
            document = json.loads(text)
        except ValueError as error:
            problem = f"it is not valid JSON ({error})" if text.strip() else "it is empty"
            raise self.refusal(path, problem) from error
        return self._convert(document, model, path)

    def read_toml(self, path: Path, model: type[T]) -> T:
        import tomllib  # `detect` reads no TOML and has to start quickly

        text = self.read_text(path)
        self._check_depth(text, path)
        try:
            document = _with_lower_case_words(tomllib.loads(text), self.keywords)
        except (ValueError, RecursionError) as error:
            raise self.refusal(path, f"it is not valid TOML ({error})") from error
        return self._convert(document, model, path)

    def _check_depth(self, text: str, path: Path | str) -> None:
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text):
            first = text[token.start()]
            depth += (first in "[{") - (first in "]}")
            if depth > MAX_DEPTH:
                raise self.refusal(path, f"it nests deeper than the limit of {MAX_DEPTH} levels")

    def _convert(self, document: Any, model: type[T], path: Path | str) -> T:
        version = document.get("format") if isinstance(document, dict) else None
        if type(version) is not int or version < 1:
            raise self.refusal(path, f"it has no format number, so it is not a {self.kind}")
        if version > self.newest_format:
            raise Refusal(
                "newer-format",
                f"The {self.kind} {path} has format {version}; this release reads up to "
                f"format {self.newest_format}.",
                hint="Update Torch Wizard.",
            )
        try:
            return msgspec.convert(document, model, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise self.refusal(path, str(error)) from error


def _with_lower_case_words(value: Any, keywords: tuple[str, ...], key: str = "") -> Any:
    if isinstance(value, dict):
        return {k.lower(): _with_lower_case_words(v, keywords, k.lower()) for k, v in value.items()}
    if isinstance(value, list):
        return [_with_lower_case_words(item, keywords, key) for item in value]
    return value.strip().lower() if isinstance(value, str) and key in keywords else value


def unwritable(path: Path, error: OSError) -> Refusal:
    hint = "Choose a file in a folder that exists and that you may write to."
    return Refusal("unwritable", f"Can't write {path}: {error.strerror}.", hint=hint)


def to_json(value: object) -> str:
    """ASCII only, so that it survives every console code page and undecodable file name."""
    return json.dumps(msgspec.to_builtins(value), indent=2) + "\n"


def replace_text(path: Path, text: str, *, durable: bool = False) -> None:
    """Write whole or not at all. A new file also leaves hard links to the old one unchanged.

    `durable` waits for the drive, which after an install means waiting for gigabytes.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def children(folder: Path, pattern: str = "*") -> list[Path]:
    """The matches in a folder, in order; none if it is missing or closed to us."""
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []
