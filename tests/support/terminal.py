"""The program in a real terminal. Linux only."""

import os
import re
import select
import subprocess
import sys

import pytest


class Terminal:
    def __init__(self, *words, **env):
        self.screen, self._read_to = "", 0
        self._fd, child = os.openpty()
        inherited = {n: v for n, v in os.environ.items() if "DISPLAY" not in n and "QT_" not in n}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "installer_gui", *map(str, words)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), child),
            preexec_fn=lambda: os.login_tty(os.dup(0)),
            env=inherited | {"TERM": "xterm", "COLUMNS": "100"} | env,
        )
        os.close(child)

    def expect(self, text):
        """Wherever the lines were wrapped."""
        pattern = re.compile(r"\s+".join(map(re.escape, text.split())))
        while not (found := pattern.search(self.screen, self._read_to)):
            assert select.select([self._fd], [], [], 120)[0], self.screen
            try:
                self.screen += os.read(self._fd, 4096).decode(errors="replace")
            except OSError:
                pytest.fail(f"{text!r} never came:\n{self.screen}")
        self._read_to = found.end()

    def answer(self, prompt, text=""):
        self.expect(prompt)
        os.write(self._fd, f"{text}\n".encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)
