"""The command line's grammar. docs/commands.md is its reference."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from installer_gui.base.errors import UsageError
from installer_gui.plan.request import Request


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Abbreviations would turn every new flag into a break for someone's script. Absent flags
        # stay absent, so that a command cannot reset one that was given before its name.
        super().__init__(
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **settings,
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", hint=f"See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"torch-wizard {version('torch-wizard')}")
        parser.exit()


def _text(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it must not be empty")
    return text.strip()


def _path(text: str) -> Path:
    """An unset shell variable must not come to mean the current folder."""
    _text(text)
    return Path(text)


def _names(text: str) -> list[str]:
    return [_text(name) for name in text.strip(", ").split(",")]


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("it must be a positive number of seconds")


def _add_card_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what PyTorch runs on").add_argument
    several: dict[str, Any] = {"type": _names, "action": "extend"}
    add(
        "--gpu",
        dest="gpus",
        metavar="ID",
        **several,
        help="a card by its id in `detect`; repeatable",
    )
    add("--gfx", metavar="TARGET", **several, help="a target such as gfx1201; repeatable")
    add("--cpu", action="store_true", help="the processor")


def _add_choice_flags(parser: argparse.ArgumentParser) -> None:
    _add_card_flags(parser)
    add = parser.add_argument_group("what to install (default: the newest that fits)").add_argument
    add("--zentorch", action="store_true", help="CPU PyTorch with the zentorch that matches it")
    add(
        "--pypi-torch", action="store_true", help="CPU use of PyPI's torch, which is large on Linux"
    )
    add("--python", type=_text, metavar="X.Y|PATH", help="this Python; X.Yt is free-threaded")
    add("--torch", type=_text, metavar="VERSION", help="this PyTorch version")
    add("--rocm", type=_text, metavar="VERSION", help="this ROCm version")
    add("--channel", type=str.lower, choices=("stable", "nightly"), help="default: stable")
    add = parser.add_argument_group("where from").add_argument
    add("--index-url", type=_text, metavar="URL|FOLDER", help="the only source of PyTorch")
    add("--package-index", type=_text, metavar="URL|FOLDER", help="other packages; default: PyPI")
    add("--proxy", type=_text, metavar="URL", help="default: the system's proxy")


def _add_snapshot_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--snapshot", type=_path, metavar="FILE", help="a recorded computer")


def _add_timeout_flag(parser: argparse.ArgumentParser) -> None:
    help_text = "the limit for each stage of the test; default: 120"
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help=help_text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="torch-wizard",
        usage="%(prog)s [COMMAND] [OPTIONS]",
        description="Install PyTorch for your AMD GPU, and prove that it computes there.\n"
        "With no command the wizard opens: a window, or text prompts where there is no display.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument("--text", action="store_true", help="text prompts instead of the window")
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)
    _add_snapshot_flag(parser)
    _add_timeout_flag(parser)
    commands = parser.add_subparsers(
        dest="command", title="commands", metavar="COMMAND", prog=parser.prog
    )
    _add_choice_flags(parser)

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        epilog = f"example:\n  torch-wizard {name} {example}"
        sub = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        return sub

    def folder_argument(sub: argparse.ArgumentParser) -> None:
        help_text = "the environment's folder; default: pytorch-env in your home folder"
        sub.add_argument(
            "folder", nargs="?", type=_path, metavar="DIR", default=None, help=help_text
        )

    detect = command("detect", "show this computer's GPUs, Pythons and ROCm", "--save my-pc.json")
    detect.add_argument("--save", type=_path, metavar="FILE", help="write the snapshot")
    _add_snapshot_flag(detect)

    plan = command("plan", "show what would be installed, and why", "--gfx gfx1201")
    folder_argument(plan)
    _add_snapshot_flag(plan)
    _add_choice_flags(plan)

    install = command("install", "make an environment with PyTorch, and test it", ".venv --yes")
    folder_argument(install)
    install.add_argument("-y", "--yes", action="store_true", help="consent without a prompt")
    install.add_argument("--no-verify", dest="verify", action="store_false", help="skip the test")
    _add_timeout_flag(install)
    _add_choice_flags(install)

    verify = command("verify", "test the PyTorch in any environment", ".venv")
    help_text = "an environment, a project folder that holds one, or a Python"
    verify.add_argument("folder", type=_path, metavar="DIR", help=help_text)
    _add_timeout_flag(verify)
    _add_card_flags(verify)

    def subject_arguments(sub: argparse.ArgumentParser) -> None:
        sub.add_argument(
            "folder", nargs="?", type=_path, metavar="DIR", default=None, help=help_text
        )
        sub.add_argument(
            "--log", type=_path, metavar="FILE", help="error text; - is standard input"
        )
        sub.add_argument("-y", "--yes", action="store_true", help="consent without a prompt")
        _add_timeout_flag(sub)

    doctor = command("doctor", "find the cause of a problem, and repair it", ".venv --fix")
    subject_arguments(doctor)
    _add_snapshot_flag(doctor)
    add = doctor.add_argument
    add("--bundle", type=_path, metavar="FILE", help="a report from another computer")
    add(
        "--answer",
        dest="answers",
        action="append",
        metavar="QUESTION=CAUSE",
        help="as it lists them",
    )
    add = doctor.add_mutually_exclusive_group().add_argument
    add("--fix", action="store_true", help="show each repair, ask, apply it and test again")
    add("--undo", action="store_true", help="take back the last --fix")
    _add_choice_flags(doctor)

    bundle = command("bundle", "save a report for someone who can help", ".venv -o report.zip")
    subject_arguments(bundle)
    bundle.add_argument(
        "-o", "--output", type=_path, metavar="FILE", help="default: torch-wizard-report.zip"
    )
    _add_card_flags(bundle)
    return parser


def parse_arguments(words: Sequence[str]) -> dict[str, Any]:
    """Only what was given, by the names that `Request` uses."""
    options = vars(build_parser().parse_args(words))
    changes = options.get("command") in ("install", "verify") or options.keys() & {"fix", "undo"}
    if changes and options.keys() & {"snapshot", "bundle"}:
        raise UsageError(
            "That is only a recording, so nothing can be installed, tested or repaired.",
            hint="Run the command on that computer itself.",
        )
    return options


def request_from(options: dict[str, Any]) -> Request:
    given = {name: options[name] for name in Request.__struct_fields__ if name in options}
    for name in ("gpus", "gfx"):
        given[name] = tuple(given.get(name, ()))
    return Request(**given)
