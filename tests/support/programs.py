"""Stand-ins for the user's desktop programs, which only note how they were started."""

import os
import time


def plant_program(folder, name, monkeypatch):
    """Returns the file that its arguments go to. Linux only."""
    program = folder / "programs" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text('#!/bin/sh\nprintf "%s\\0" "$@" > "$0.tmp" && mv "$0.tmp" "$0.arguments"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return program.with_name(f"{name}.arguments")


def arguments_given(record):
    deadline = time.monotonic() + 60
    while not record.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return record.read_text().split("\0")[:-1]
