"""A report as a zip file. Reading one unpacks a single member, into memory, and runs nothing."""

import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from installer_gui.base.errors import Refusal
from installer_gui.base.files import UserFile, unwritable
from installer_gui.base.text import decode_file
from installer_gui.doctor.evidence import EVIDENCE_FORMAT, Evidence

EVIDENCE_NAME = "evidence.json"
_MOST_MEMBERS = 1000
_BUNDLE_FILE = UserFile(
    "report",
    max_bytes=64 << 20,
    newest_format=EVIDENCE_FORMAT,
    hint="Ask for the zip file again, as `torch-wizard bundle` or Save report wrote it.",
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)


def read_bundle(path: Path) -> Evidence:
    limit = _BUNDLE_FILE.max_bytes
    too_large = _BUNDLE_FILE.refusal(path, f"it is larger than the limit of {limit >> 20} MiB")
    try:
        if path.stat().st_size > limit:
            raise too_large
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > _MOST_MEMBERS:
                raise _BUNDLE_FILE.refusal(
                    path, f"it has more than the limit of {_MOST_MEMBERS} files"
                )
            if sum(member.file_size for member in members) > 4 * limit:
                raise too_large
            # Unpacking and zipping again puts everything inside a folder.
            named = [
                m
                for m in members
                if m.filename.lower().replace("\\", "/").split("/")[-1] == EVIDENCE_NAME
            ]
            if not named:
                raise _BUNDLE_FILE.refusal(path, f"it has no {EVIDENCE_NAME}, so it is not ours")
            if named[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _BUNDLE_FILE.refusal(path, "it uses an unusual compression")
            with archive.open(named[0]) as member:
                data = member.read(limit + 1)
    except OSError as error:
        raise _BUNDLE_FILE.refusal(path, (error.strerror or str(error)).lower()) from error
    except _DAMAGE as error:
        raise _BUNDLE_FILE.refusal(path, f"it is damaged or not a zip file ({error})") from error
    if len(data) > limit:
        raise too_large
    return _BUNDLE_FILE.parse_json(decode_file(data), Evidence, path)


def check_bundle_path(path: Path) -> None:
    """An earlier report may be replaced, but no other file."""
    try:
        if os.path.lexists(path) and (not path.is_file() or path.stat().st_size):
            read_bundle(path)
    except Refusal:
        message = f"{path} exists and is not a report, so it was left alone."
        raise Refusal("file-exists", message, hint="Choose another file name.") from None


def write_bundle(path: Path, files: Mapping[str, str]) -> None:
    check_bundle_path(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text.encode(errors="replace"))
        draft.replace(path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()
