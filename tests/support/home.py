"""Keeps a test away from the real home folder, the real settings and every real index."""

import os

from installer_gui.snapshot.model import ROCM_VARIABLE_PREFIXES

_INHERITED = ("UV_", "PIP_", "XDG_", "CONDA_", "PYENV_", "VIRTUAL_ENV", "PYTHONPATH", "SSL_CERT_")


def move_home(monkeypatch, home):
    home.mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(_INHERITED + ROCM_VARIABLE_PREFIXES) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    # With it, Pythons start slowly, and a check that we leave no bytecode behind can't fail.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home / "AppData"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(home.parent / "etc"))
    # Nothing listens on the discard port, so a request for any real index stops there.
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
