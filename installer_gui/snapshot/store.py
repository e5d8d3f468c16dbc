"""Snapshots as files."""

from pathlib import Path

from installer_gui.base.errors import Refusal
from installer_gui.base.files import UserFile, replace_text, to_json, unwritable
from installer_gui.snapshot.model import SNAPSHOT_FORMAT, Snapshot

SNAPSHOT_FILE = UserFile(
    "snapshot",
    max_bytes=8 << 20,
    newest_format=SNAPSHOT_FORMAT,
    hint="Make one with `torch-wizard detect --save FILE` on the computer in question.",
)


def load_snapshot(path: Path) -> Snapshot:
    return SNAPSHOT_FILE.read_json(path, Snapshot)


def save_snapshot(snapshot: Snapshot, path: Path) -> None:
    """Replaces an earlier snapshot, but no other file."""
    try:
        if path.exists() and (not path.is_file() or (path.stat().st_size and not _opens(path))):
            raise Refusal(
                "file-exists",
                f"{path} exists and is not a snapshot, so it was left alone.",
                hint="Choose another file name.",
            )
        replace_text(path, to_json(snapshot))
    except OSError as error:
        raise unwritable(path, error) from error


def _opens(path: Path) -> bool:
    try:
        load_snapshot(path)
    except Refusal:
        return False
    return True
