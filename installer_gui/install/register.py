"""The environments that this user's list shows. A file each, so that no two runs share one."""

import contextlib
import datetime
import hashlib
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from installer_gui.base.errors import Refusal
from installer_gui.base.files import UserFile, children, replace_text, to_json
from installer_gui.base.logs import log
from installer_gui.base.paths import folder_key, register_folder
from installer_gui.install.environment import Environment

_ENTRY_FILE = UserFile("list entry", max_bytes=1 << 20, hint="Add the environment again.")


class Entry(Struct, frozen=True, kw_only=True):
    format: int = 1
    path: str
    python: str
    # The last test: its day, its result, and the packages that it saw.
    tested: str | None = None
    passed: bool | None = None
    fingerprint: str | None = None

    @property
    def environment(self) -> Environment:
        return Environment(Path(self.path), Path(self.python))


def fingerprint(environment: Environment) -> str:
    return hashlib.sha256(repr(sorted(environment.installed().items())).encode()).hexdigest()


def _path_of(folder: Path) -> Path:
    return register_folder() / f"{folder_key(folder)}.json"


def entries() -> list[Entry]:
    found = []
    for path in children(register_folder(), "*.json"):
        try:
            found.append(_ENTRY_FILE.read_json(path, Entry))
        except Refusal as problem:
            log.info("%s", problem.message)
    return found


def is_listed(folder: Path) -> bool:
    return _path_of(folder).exists()


def enter(environment: Environment, passed: bool | None = None) -> None:
    """Without a result, an earlier one stays. A home that can't be written costs only the entry."""
    path, tested = _path_of(environment.folder), passed is not None
    entry = Entry(
        path=str(environment.folder),
        python=str(environment.python),
        tested=datetime.date.today().isoformat() if tested else None,
        passed=passed,
        fingerprint=fingerprint(environment) if tested else None,
    )
    if tested or not path.exists():
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_text(path, to_json(entry))


def forget(folder: Path) -> None:
    _path_of(folder).unlink(missing_ok=True)


@contextlib.contextmanager
def while_changing(environment: Environment) -> Iterator[None]:
    """Listed from the start, so that the list can offer to resume after a power cut."""
    was_listed = is_listed(environment.folder)
    enter(environment)
    try:
        yield
    except BaseException:
        if not was_listed:
            with contextlib.suppress(OSError):
                forget(environment.folder)
        raise
