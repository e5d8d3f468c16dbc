"""`doctor --log` on growing logs, against reading them: python -m tests.benchmark.logs"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

_BAR = "\r\x1b[32m{0:3d}%|{1:<25}| {2}/4096 [00:{0:02d}<00:01, 9.{2}it/s]\x1b[0m"
_READ_LINES = "import sys; sum(1 for _ in open(sys.argv[1], encoding='utf-8'))"


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=False, capture_output=True)
    return time.perf_counter() - start


def main():
    block = "".join(_BAR.format(n % 100, "█" * (n % 25), n) for n in range(4096)).encode()
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log.txt")
        for megabytes in (10, 40, 160):
            log.write_bytes(block * (megabytes * 10**6 // len(block)) + b"\nHIP out of memory\n")
            ours = seconds("-m", "installer_gui", "doctor", "--log", log)
            peer = seconds("-c", _READ_LINES, log)
            print(f"{megabytes:4d} MB {ours:5.1f} s, {ours / peer:.0f} times a bare read in Python")


if __name__ == "__main__":
    main()
