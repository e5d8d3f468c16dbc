"""What earlier releases stored must open whole. Never edit a sample; add one for a new format."""

import json
import shutil
import zipfile
from pathlib import Path

from installer_gui.base.files import to_json
from installer_gui.base.paths import config_folder
from installer_gui.bundle.archive import read_bundle
from installer_gui.catalog.indexes import known_indexes
from installer_gui.doctor.diagnose import diagnose
from installer_gui.install.receipt import read_receipt
from installer_gui.install.settings import read_settings
from installer_gui.install.transaction import recover
from installer_gui.install.undo import undo
from tests.support.bench import tree

SAMPLES = Path(__file__).parent


def holds(opened, sample):
    """A later release may add fields, at any depth, but loses none."""
    if isinstance(sample, dict):
        return all(key in opened and holds(opened[key], value) for key, value in sample.items())
    if isinstance(sample, list):
        return len(opened) == len(sample) and all(map(holds, opened, sample))
    return opened == sample


def test_receipt_1(tmp_path):
    shutil.copy(SAMPLES / "receipt-1.json", tmp_path / "torch-wizard.json")
    sample = json.loads((SAMPLES / "receipt-1.json").read_text())
    assert holds(json.loads(to_json(read_receipt(tmp_path))), sample)


def test_journal_1(tmp_path):
    folder = tmp_path / "env"
    (folder / ".torch-wizard-backup").mkdir(parents=True)
    shutil.copy(SAMPLES / "journal-1.json", folder / ".torch-wizard-journal.json")
    for name, text in {"bin": "new", "lib": "new", ".torch-wizard-backup/bin": "old"}.items():
        (folder / name).write_text(text)
    recover(folder)
    assert tree(folder) == {"bin": b"old"}


def test_settings_1(tmp_path):
    shutil.copy(SAMPLES / "settings-1.pth", tmp_path / "00_torch_wizard_gpu.pth")
    settings = read_settings(tmp_path)
    assert (settings.mask, settings.card.pci_bus) == ("1", 3)
    assert settings.ignored == {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}


def test_undo_record_1(tmp_path):
    folder = tmp_path / "env"
    (folder / ".torch-wizard-undo").mkdir(parents=True)
    shutil.copy(SAMPLES / "undo-1.json", folder / ".torch-wizard-undo/undo.json")
    (folder / ".torch-wizard-undo/bin").write_text("old")
    undo(folder)
    assert tree(folder) == {"bin": b"old"}


def test_report_1():
    with zipfile.ZipFile(SAMPLES / "report-1.zip") as archive:
        sample = json.loads(archive.read("evidence.json"))
    evidence = read_bundle(SAMPLES / "report-1.zip")
    assert holds(json.loads(to_json(evidence)), sample)
    assert diagnose(evidence).findings[0].id == "igpu-selected"


def test_index_list_1():
    config_folder().mkdir(parents=True)
    shutil.copy(SAMPLES / "indexes-1.toml", config_folder() / "indexes.toml")
    assert [index.name for index in known_indexes("rocm", "stable")] == ["The lab mirror"]
