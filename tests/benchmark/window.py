"""Our window beside a bare Qt one: first paint, pauses during a 2.4 GB install, and peak memory.

xvfb-run python -m tests.benchmark.window

Linux only.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmark.downloads import MB, USUAL, index_with
from tests.support.bench import BASE_PYTHON
from tests.support.server import Index
from tests.support.wheels import Packages

LAUNCHES = 10
WATCHER = Path(__file__).with_name("watched_window.py")


def start(who, task, home, *words):
    kept = ("PATH", "DISPLAY", "XAUTHORITY")
    env = {name: os.environ[name] for name in kept if name in os.environ} | {"HOME": str(home)}
    command = [sys.executable, WATCHER, who, task, str(time.time()), *words]
    return subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def result(process):
    return json.loads(process.communicate()[0])


def compare(title, unit, ours, bare):
    print(f"{title}: ours {ours:.0f} {unit}, bare {bare:.0f} {unit} ({ours / bare:.1f} times)")


def main():
    with tempfile.TemporaryDirectory(dir=Path.home()) as scratch:
        home = Path(scratch)
        runs = [
            [result(start(who, "paint", home)) for who in ("ours", "bare")] for _ in range(LAUNCHES)
        ]
        ours, bare = ([run["paint"] * 1000 for run in side] for side in zip(*runs, strict=True))
        compare("first paint, median", "ms", statistics.median(ours), statistics.median(bare))
        compare("first paint, slowest", "ms", max(ours), max(bare))

        index = index_with(USUAL[1:], home, stored=2000 * MB)
        general = Index(Packages(home, home).with_general_packages().projects)
        words = ["--gfx", "gfx1201", "--python", BASE_PYTHON]
        words += ["--index-url", index.url, "--package-index", general.url]
        beside = start("bare", "idle", home)
        ours = result(start("ours", "install", home, *words))
        beside.terminate()
        bare = result(beside)
        print(f"installed {index.sent / MB:.0f} MB in {ours['seconds']:.0f} s")
        compare("pause, 99th percentile", "ms", ours["usual"] * 1000, bare["usual"] * 1000)
        compare("pause, longest", "ms", ours["longest"] * 1000, bare["longest"] * 1000)
        compare("peak memory", "MB", ours["peak"] / MB, bare["peak"] / MB)


if __name__ == "__main__":
    main()
