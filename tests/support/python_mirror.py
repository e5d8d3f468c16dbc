"""A Python download for uv, made of the interpreter that runs the tests."""

import hashlib
import json
import platform
import sys
import sysconfig
import tarfile
from pathlib import Path

from tests.support.bench import BASE_PYTHON, THIS_PYTHON

_LEFT_OUT = {
    "test",
    "site-packages",
    "dist-packages",
    "__pycache__",
    "idlelib",
    "EXTERNALLY-MANAGED",
}


def _wanted(member):
    name = member.name.rpartition("/")[2]
    return None if name in _LEFT_OUT or name.startswith("config-") else member


def make_python_download(folder, executable=BASE_PYTHON):
    """Returns the list for UV_PYTHON_DOWNLOADS_JSON_URL. Linux only."""
    archive = folder / "python.tar.gz"
    stdlib = Path(sysconfig.get_path("stdlib"))
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        tar.add(executable, f"python/bin/python{THIS_PYTHON}")
        tar.add(stdlib, f"python/{sys.platlibdir}/python{THIS_PYTHON}", filter=_wanted)
        for library in stdlib.parent.glob(f"libpython{THIS_PYTHON}.so*"):
            tar.add(library, f"python/lib/{library.name}")
    major, minor, patch = sys.version_info[:3]
    download = {
        "name": "cpython",
        "os": "linux",
        "libc": "gnu",
        "prerelease": "",
        "variant": None,
        "major": major,
        "minor": minor,
        "patch": patch,
        "arch": {"family": platform.machine(), "variant": None},
        "url": archive.as_uri(),
        "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
    }
    key = f"cpython-{platform.python_version()}-linux-{platform.machine()}-gnu"
    (folder / "downloads.json").write_text(json.dumps({key: download}))
    return folder / "downloads.json"
