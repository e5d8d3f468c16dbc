"""Builds the downloads into dist/, installing the tools that it needs.

python3 packaging/build.py windows|linux [--test] [--work FOLDER]
"""

import argparse
import os
import sys
from pathlib import Path

import run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=("windows", "linux"))
    parser.add_argument("--test", action="store_true", help="then install and check what was built")
    parser.add_argument("--work", type=Path, default=run.ROOT / "build", help="for tools; kept")
    options = parser.parse_args()
    if Path(sys.prefix) != run.VENV:
        run.set_up("test" if options.test else "")
        return run.become(__file__, *sys.argv[1:])

    from building import linux, tools, windows

    os.environ.setdefault("UV_SYSTEM_CERTS", "true")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    tools.DIST.mkdir(exist_ok=True)
    (windows if options.system == "windows" else linux).build(work, options.test)
    return 0


if __name__ == "__main__":
    sys.exit(main())
