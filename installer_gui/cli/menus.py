"""The list of environments and what can be done with one, as text prompts."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from installer_gui.base.errors import Cancelled, WizardError
from installer_gui.cli import commands, environments, transfer
from installer_gui.cli.arguments import Call
from installer_gui.cli.doctor import run_text_troubleshooter
from installer_gui.cli.opening import run_open
from installer_gui.cli.output import show_error, tell
from installer_gui.cli.prompts import ask
from installer_gui.workflow.choices import typed_path
from installer_gui.workflow.listing import Listed, list_environments

T = TypeVar("T")


def choose(question: str, options: Mapping[str, T], default: int = 1) -> T:
    numbered = {str(number): value for number, value in enumerate(options.values(), start=1)}
    tell("", question, *(f"  {f'{n})':<3}{title}" for n, title in enumerate(options, start=1)))
    while (number := ask(f"Number [{default}]:") or str(default)) not in numbered:
        tell(f"Please type a number from 1 to {len(numbered)}.")
    return numbered[number]


def choose_environment() -> Listed | None:
    """None for a new one."""

    def title(entry: Listed) -> str:
        lines = (str(entry.environment.folder), ", ".join(entry.facts), entry.status_text)
        return "\n     ".join(filter(None, lines))

    titles = {title(entry): entry for entry in list_environments()}
    return choose("Your environments", {**titles, "Make a new environment, or fix another": None})


def offer_actions(entry: Listed, call: Call, finishing: bool = False) -> int:
    """Each is one of the commands, so a failure leads back here."""
    folder = entry.environment.folder
    call = replace(call, request=replace(call.request, folder=folder))

    def opener(tool: str) -> Callable[[Call], int]:
        return lambda call: run_open(replace(call, options={"tool": tool}))

    def repair(call: Call) -> int:
        return run_text_troubleshooter(call.request, folder, call.cancel)

    actions: dict[str, Callable[[Call], int] | None] = {"Finish": None}
    if entry.is_usable:
        actions["Open a shell with it active"] = opener("terminal")
        actions["Open JupyterLab"] = opener("jupyter")
        actions["Set it as the interpreter in VS Code"] = opener("vscode")
        actions["Install a project's requirements"] = _add_requirements
    if not finishing and entry.status != "missing":
        actions["Test it and repair it"] = repair
        if entry.ours:
            actions["Update it"] = commands.run_update
            actions["Save a setup file"] = transfer.run_export
        if entry.can_roll_back:
            actions["Go back to the previous PyTorch"] = commands.run_rollback
    if not finishing:
        actions["Remove it"] = environments.run_remove
    while action := choose("What next?", actions):
        try:
            return action(call)
        except Cancelled:
            raise
        except WizardError as error:
            show_error(error)
    return 0


def _add_requirements(call: Call) -> int:
    place = typed_path(
        ask(f"The project's folder, or its requirements file [{Path.cwd()}]:") or "."
    )
    return commands.run_add(replace(call, request=replace(call.request, requirements=(place,))))
