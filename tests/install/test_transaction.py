import subprocess
import sys

import pytest

from installer_gui.base.errors import Refusal
from installer_gui.install.transaction import locked, recover, transaction
from tests.support.bench import tree

# Dies for real at its Nth change to the disk, on the way in or on the way back.
DYING_CHANGE = """
import os, sys
from pathlib import Path
from installer_gui.install.transaction import transaction
folder, left = Path(sys.argv[1]), int(sys.argv[2])
def count(event, _arguments):
    global left
    if event in ("os.mkdir", "os.link", "os.rename", "os.remove", "os.rmdir"):
        left -= 1
        if left == 0:
            os._exit(9)
sys.addaudithook(count)
with transaction(folder):
    (folder / "lib/torch.py").unlink()
    (folder / "lib/torch.py").write_text("new")
    (folder / "share").mkdir()
    (folder / "share/new.txt").write_text("new")
    raise SystemExit(0)
"""


def environment(folder):
    (folder / "lib").mkdir(parents=True)
    for name in ("lib/torch.py", "torch-wizard.json", "notes.txt"):
        (folder / name).write_text("old")
    return tree(folder)


def test_a_kill_at_any_step_of_a_change_or_its_undoing_is_recovered(tmp_path):
    for step in range(1, 100):
        folder = tmp_path / str(step)
        before = environment(folder)
        code = subprocess.call([sys.executable, "-c", DYING_CHANGE, folder, str(step)])
        recover(folder)
        assert tree(folder) == before, step
        if code == 0:
            break
    assert 10 < step < 99


def test_a_failed_first_install_removes_what_it_made_and_only_that(tmp_path):
    folder = tmp_path / "a" / "b" / "env"
    with pytest.raises(KeyError), transaction(folder):
        (folder / "bin").mkdir()
        raise KeyError
    assert not (tmp_path / "a").exists()
    with pytest.raises(KeyError), transaction(folder):
        (folder / "bin").mkdir()
        (folder / "saved meanwhile.txt").write_text("mine")
        raise KeyError
    assert [path.name for path in folder.iterdir()] == ["saved meanwhile.txt"]


def test_an_empty_folder_of_the_users_stays(tmp_path):
    (tmp_path / "env").mkdir()
    with pytest.raises(KeyError), transaction(tmp_path / "env"):
        raise KeyError
    assert list((tmp_path / "env").iterdir()) == []


def test_one_installer_for_each_folder(tmp_path):
    with locked(tmp_path / "a"), locked(tmp_path / "b"):
        with pytest.raises(Refusal, match="Another"), locked(tmp_path / "b" / ".." / "a"):
            pass
