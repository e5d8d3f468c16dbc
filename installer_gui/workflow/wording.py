"""The words that the window and the terminal share."""

from installer_gui.base.text import memory_size
from installer_gui.machine.model import Gpu, Machine
from installer_gui.machine.obstacles import why_not

CARD_QUESTION = "Which graphics card should PyTorch use?"
PURPOSE_QUESTION = "What will you use it for?"
FOLDER_QUESTION = "Where should PyTorch be installed?"
PROCESSOR_ONLY = "Processor only (slower)"
CALLED_CUDA = 'In your code this card is called "cuda". That is normal on AMD.'
_STATES = {"no-driver": "Needs AMD's driver", "no-access": "Your account can't use it yet"}


def gpu_facts(gpu: Gpu) -> str:
    facts = ["Graphics card" if gpu.kind == "discrete" else "Built into the processor"]
    if gpu.shared_memory_bytes:
        facts.append(f"{memory_size(gpu.shared_memory_bytes)} shared memory")
    elif gpu.memory_bytes:
        shared = " and shared memory" if gpu.kind == "integrated" else ""
        facts.append(memory_size(gpu.memory_bytes) + shared)
    return ", ".join([*facts, gpu.gfx] if gpu.gfx else facts)


def gpu_status(gpu: Gpu, machine: Machine) -> str:
    if reason := why_not(gpu):
        return reason
    words = ("Recommended" if gpu == machine.recommended else "", _STATES.get(gpu.state, ""))
    return ". ".join(filter(None, words))


def system_line(machine: Machine) -> str:
    system = machine.system
    inside = [
        word
        for word, true in (("under WSL", system.wsl), ("in a container", system.container))
        if true
    ]
    return " ".join([system.name, *inside])
