"""Evidence with its meaning worked out, as the rules read it."""

import re
from functools import cached_property

from packaging.version import InvalidVersion, Version

from installer_gui.base.outcome import Outcome
from installer_gui.doctor.evidence import Evidence, Trial
from installer_gui.doctor.log import Log, condense
from installer_gui.machine.model import Gpu, Machine, Python
from installer_gui.machine.pythons import read_python
from installer_gui.machine.read import read_machine
from installer_gui.plan.builds import rocm_of
from installer_gui.plan.cards import card_of
from installer_gui.plan.model import Card
from installer_gui.verify.judge import judge
from installer_gui.verify.model import Device, Expectation, Mode
from installer_gui.verify.transcript import Transcript

CORE_STAGES = ("load", "device", "kernel", "matmul", "training")


def version_of(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except (InvalidVersion, ValueError):
        return None


def transcript_of(trial: Trial) -> Transcript:
    return Transcript(Outcome(trial.exit_code, trial.stdout, trial.stderr, trial.timed_out))


class Run:
    """A trial, judged against the card that the user wants."""

    def __init__(self, trial: Trial, expected: Expectation) -> None:
        self.trial = trial
        self.transcript = transcript_of(trial)
        self.verification = judge(self.transcript, expected)
        self.failure = self.verification.failure
        self.works = self.failure is None or self.failure.name not in CORE_STAGES
        self.device: Device | None = self.verification.device

    @property
    def detail(self) -> str | None:
        return self.failure.detail if self.failure else None

    def died_in(self, *stages: str) -> bool:
        """It crashed, rather than raised an error, hung or left in silence."""
        last = self.transcript.last.get(self.failure.name) if self.failure else None
        return bool(
            last and last.stage in stages and last.event == "begin" and self.trial.exit_code
        )


class Case:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.snapshot, self.environment = evidence.snapshot, evidence.environment
        self.machine: Machine | None = read_machine(self.snapshot) if self.snapshot else None
        self.packages = self.environment.packages if self.environment else {}
        self.torch = version_of(self.packages.get("torch"))
        self.rocm = rocm_of(self.torch) if self.torch else None
        self.log = None if evidence.log is None else Log(evidence.log)

    @cached_property
    def system(self) -> str | None:
        if self.machine:
            return "wsl" if self.machine.system.wsl else self.machine.system.family
        return self.log.system if self.log else None

    @cached_property
    def python(self) -> Python | None:
        reading = self.environment and self.environment.interpreter
        return read_python(reading) if reading else None

    @cached_property
    def build(self) -> str | None:
        """`rocm`, `cuda` or `cpu`; None without torch."""
        if not self.environment or "torch" not in self.packages:
            return None
        label = self.packages["torch"].partition("+")[2]
        for name, build, mark in (("hip", "rocm", "rocm"), ("cuda", "cuda", "cu")):
            stated = re.search(
                rf"^{name}\b[^=\n]*= *['\"]", self.environment.torch_version_file, re.M
            )
            if stated or mark in label.replace("cpu", ""):
                return build
        return "cpu"

    @cached_property
    def on_cpu(self) -> bool:
        """Whether the processor is what this environment is for, so that no GPU matters."""
        if self.evidence.wants_cpu or self.evidence.wanted_card:
            return self.evidence.wants_cpu
        if not self.environment or self.build == "rocm":
            return False
        if self.environment.meant_for:
            return self.environment.meant_for == "cpu"
        if self.build == "cuda":
            return bool(self.machine and any(gpu.vendor == "nvidia" for gpu in self.machine.gpus))
        no_card = not (self.machine and self.machine.recommended)
        return self.build == "cpu" and (no_card or "zentorch" in self.packages)

    @cached_property
    def card(self) -> Card | None:
        """The one asked for, stored or already in good use; otherwise the recommended one."""
        if self.on_cpu or not self.machine:
            return None
        if self.evidence.wanted_card:
            return self.evidence.wanted_card
        usable = [gpu for gpu in self.machine.gpus if gpu.usable]
        if stored := self.environment and self.environment.card:
            alike = [gpu for gpu in usable if gpu.gfx == stored.gfx]
            # A card that was moved to another slot is still that card.
            if found := [gpu for gpu in alike if gpu.pci_bus == stored.pci_bus] or alike:
                return card_of(found[0])
            if not usable or any(not gpu.gfx for gpu in self.machine.amd_gpus):
                return stored
        for trial in self.evidence.trials[:1]:
            run = Run(trial, Expectation(mode="auto"))
            for gpu in usable if run.works and run.device else ():
                if gpu.kind == "discrete" and run.device and run.device.is_card(card_of(gpu)):
                    return card_of(gpu)
        return card_of(self.machine.recommended) if self.machine.recommended else None

    @cached_property
    def gpu(self) -> Gpu | None:
        gpus = self.machine.gpus if self.machine and self.card else ()
        return next((gpu for gpu in gpus if self.card and gpu.id == self.card.id), None)

    @cached_property
    def runs(self) -> list[Run]:
        expected = Expectation(mode=self.mode, card=self.card)
        return [Run(trial, expected) for trial in self.evidence.trials]

    @property
    def mode(self) -> Mode:
        return "cpu" if self.on_cpu else "gpu" if self.card else "auto"

    @property
    def as_it_is(self) -> Run | None:
        return self.runs[0] if self.runs else None

    @property
    def clean(self) -> Run | None:
        """Without the user's variables."""
        return next((r for r in self.runs if not r.trial.variables and r.trial.mask is None), None)

    @property
    def works(self) -> bool:
        return bool(self.as_it_is and self.as_it_is.works)

    @cached_property
    def variables(self) -> dict[str, str]:
        """The user's variables, less those that the environment ignores."""
        env = self.snapshot.env if self.snapshot else {}
        ignored = self.environment.ignored if self.environment else {}
        named = {name.upper() if self.system == "windows" else name: v for name, v in env.items()}
        return {name: value for name, value in named.items() if ignored.get(name) != value}

    @cached_property
    def probe_log(self) -> Log:
        """What PyTorch said as the user meets it, unless all was well."""
        run = self.as_it_is
        if run is None:
            return Log("")
        events = run.transcript.last.values()
        errors = [event.error for event in events if event.error]
        errors += [
            text for event in events if event.facts for text in event.facts.failures.values()
        ]
        noisy = errors or not run.transcript.finished
        return Log(condense("\n".join([run.transcript.other_output, *errors])) if noisy else "")

    def import_failure(self, module: str) -> str | None:
        facts = self.as_it_is.transcript.facts("libraries") if self.as_it_is else None
        return facts.failures.get(module) if facts else None

    def has(self, thing: str) -> bool | None:
        """None if the snapshot did not look for it."""
        return self.snapshot.present.get(thing) if self.snapshot else None
