"""Evidence for the troubleshooter, built by hand: a healthy setup, with one thing changed."""

from installer_gui.doctor.evidence import EnvironmentReading, Evidence, Trial
from installer_gui.machine.read import read_machine
from installer_gui.plan.cards import card_of
from installer_gui.snapshot.model import PythonReading
from tests.support import machines
from tests.support.probe_output import device, output

TORCH = "2.15.0+rocm10.2.0"


def rocm_set(gfx, torch=TORCH):
    rocm = torch.partition("+rocm")[2]
    return {
        "torch": torch,
        f"amd-torch-device-{gfx}": torch,
        "rocm-bootstrap": "0.3.0",
        **dict.fromkeys(("rocm", "rocm-sdk-core", f"rocm-sdk-device-{gfx}"), rocm),
    }


def trial(variables=None, mask=None, exit_code=0, stderr="", answers=None, **probe):
    """`answers` is the kind of GPU that answers as cuda:0; by default the recommended one."""

    def build(machine):
        gpu = next((g for g in machine.gpus if g.kind == answers), machine.recommended)
        devices = [device(card_of(gpu))] if gpu and answers != "none" else []
        stdout = output(device={"devices": devices}, **probe)
        return Trial(
            variables=variables or {}, mask=mask, exit_code=exit_code, stdout=stdout, stderr=stderr
        )

    return build


def computer(name, *swaps, **changes):
    return Evidence(snapshot=machines.snapshot(name, *swaps, **changes))


def setup(name=machines.LAPTOP, *trials, torch=TORCH, packages=(), python=(), system=(), **facts):
    snapshot = machines.snapshot(name, **dict(system))
    machine = read_machine(snapshot)
    gfx = machine.recommended.gfx if machine.recommended else "gfx1201"
    installed = (
        rocm_set(gfx, torch) if "rocm" in torch else {"torch": torch} if torch else {}
    ) | dict(packages)
    reading = {
        "python": "/home/user/env/bin/python",
        "prefix": "/home/user/env",
        "kind": "venv",
        "interpreter": PythonReading(
            **{"executable": "python", "version": "3.12.3", **dict(python)}
        ),
        "packages": {name: version for name, version in installed.items() if version},
    }
    runs = tuple(build(machine) for build in trials)
    return Evidence(
        snapshot=snapshot, environment=EnvironmentReading(**reading | facts), trials=runs
    )
