"""The `doctor` and `bundle` commands."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from installer_gui.base.errors import Refusal, UsageError
from installer_gui.base.events import CancelToken, Task
from installer_gui.base.text import listed
from installer_gui.bundle.archive import check_bundle_path, write_bundle
from installer_gui.bundle.contents import SUMMARY_NAME
from installer_gui.cli.arguments import Call
from installer_gui.cli.output import show, show_json, tell, wrapped
from installer_gui.cli.progress import progress_display
from installer_gui.cli.prompts import ask, can_ask, confirm, require_consent
from installer_gui.doctor.causes import causes, questions
from installer_gui.doctor.log import LOG_FILE
from installer_gui.doctor.model import Finding
from installer_gui.install.destination import absolute
from installer_gui.install.undo import check_undo
from installer_gui.plan.request import Request
from installer_gui.workflow.commands import command_line
from installer_gui.workflow.repair_planning import prepare_repair, repairable_findings
from installer_gui.workflow.repairing import apply_repair, describe_repair, repair_cost, undo_repair
from installer_gui.workflow.reporting import DEFAULT_NAME, make_report
from installer_gui.workflow.testing import find_target
from installer_gui.workflow.troubleshooting import (
    Examination,
    Subject,
    examine_subject,
    with_answer,
)

_STATUS_WORDS = {"skipped": "not checked"}


def _subject(options: dict[str, Any], this_computer: bool) -> Subject:
    log = options.get("log")
    if log is not None:
        log = (
            LOG_FILE.read_stream(sys.stdin.buffer, "input")
            if str(log) == "-"
            else LOG_FILE.read_text(log)
        )
    answers = dict(answer.partition("=")[::2] for answer in options.get("answers", ()))
    for question, cause in answers.items():
        if question not in [known.id for known in questions()] or cause not in ("", *causes()):
            raise UsageError(
                f'"{question}={cause}" is not an answer.', hint="Give QUESTION=CAUSE, as listed."
            )
    given = {name: options.get(name) for name in ("folder", "snapshot", "bundle")}
    return Subject(**given, log=log, answers=answers, this_computer=this_computer)


def examine_with_progress(subject: Subject, request: Request, cancel: CancelToken) -> Examination:
    with progress_display(announce=False) as update:
        return examine_subject(subject, request, Task(cancel, update))


def run_doctor(call: Call) -> int:
    options, request, cancel = call.options, call.request, call.cancel
    as_json, yes, fix = call.as_json, call.yes, "fix" in options
    if "undo" in options:
        return _undo(request.folder, yes, as_json)
    examination = examine_with_progress(_subject(options, this_computer=fix), request, cancel)
    if can_ask() and not as_json and not yes:
        examination = ask_questions(examination)
    repairs: list[dict[str, object]] = []
    if fix:
        examination = repair_all(examination, request, yes, cancel, repairs)
    if as_json:
        path = str(examination.target.folder) if examination.target else None
        show_json(
            {"path": path, **msgspec.structs.asdict(examination.diagnosis), "repairs": repairs}
        )
    else:
        show(diagnosis_lines(examination))
        show(_next_steps(examination, fix, repairs))
    return 1 if examination.diagnosis.findings else 0


def ask_questions(examination: Examination) -> Examination:
    while asked := examination.diagnosis.questions:
        answers = {str(number): answer for number, answer in enumerate(asked[0].answers, start=1)}
        tell(
            "", asked[0].text, *(f"  {number}) {answer.text}" for number, answer in answers.items())
        )
        chosen = answers.get(ask("Number, or Enter if none fits:"))
        examination = with_answer(examination, asked[0].id, chosen.cause if chosen else "")
    return examination


def repair_all(
    examination: Examination,
    request: Request,
    yes: bool,
    cancel: CancelToken,
    done: list[dict[str, object]],
) -> Examination:
    """Each repair may uncover the next cause. None is tried twice for the same thing."""
    tried: set[tuple[str, tuple[str, ...]]] = set()
    while finding := next(
        (f for f in repairable_findings(examination) if (f.id, f.subjects) not in tried), None
    ):
        tried.add((finding.id, finding.subjects))
        tell("", *finding_lines(finding, with_steps=False))
        try:
            repair = prepare_repair(examination, finding, request, Task(cancel))
        except Refusal as refusal:
            if refusal.code not in ("no-repair", "no-build", "only-nightly", "no-gpu"):
                raise
            tell(wrapped(f"We can't repair this. {refusal.message}"))
            done.append(
                {"id": finding.id, "applied": False, "changes": [], "detail": refusal.message}
            )
            continue
        changes = list(describe_repair(repair))
        tell("", "The repair:", *(wrapped(line, "  - ") for line in changes))
        tell(*(wrapped(line, "  Warning: ") for line in repair.cautions), repair_cost(repair))
        require_consent(
            "Apply it?", yes, "Nothing more was changed." if done else "Nothing was changed."
        )
        with progress_display() as update:
            extend = any(entry["applied"] for entry in done)
            result = apply_repair(examination, repair, Task(cancel, update), extend)
        tell(
            wrapped(f"That did not help, so it was undone. {result.why_not}")
            if result.why_not
            else "Repaired.",
            "",
        )
        done.append(
            {
                "id": finding.id,
                "applied": not result.why_not,
                "changes": changes,
                "detail": result.why_not,
            }
        )
        examination = result.examination
    return examination


def _undo(folder: Path | None, yes: bool, as_json: bool) -> int:
    if folder is None:
        raise UsageError(
            "--undo needs the environment's folder.", hint="See `torch-wizard doctor --help`."
        )
    folder = find_target(folder).folder
    check_undo(folder)
    require_consent(
        f"Put {folder} back as it was before its last repair?", yes, "Nothing was changed."
    )
    undo_repair(folder)
    if as_json:
        show_json({"path": str(folder), "undone": True})
    else:
        show(["The repair is undone."])
    return 0


def finding_lines(finding: Finding, with_steps: bool = True) -> Iterator[str]:
    yield wrapped(f"{finding.title} ({finding.confidence}; {finding.id})")
    yield from (wrapped(line, "  - ") for line in finding.evidence)
    yield from (wrapped(title, "  This also explains: ") for title in finding.consequences)
    if with_steps:
        yield wrapped(finding.fix.summary, "  What to do: ")
        for step in finding.fix.steps:
            yield wrapped(step.sentence, "    ")
            yield from (f"      {line}" for line in (step.command, step.url) if line)


def diagnosis_lines(examination: Examination) -> Iterator[str]:
    diagnosis = examination.diagnosis
    if not diagnosis.findings:
        yield f"{diagnosis.headline}\n"
    for finding in diagnosis.findings:
        yield from (*finding_lines(finding), "")
    for question in diagnosis.questions:
        yield question.text
        yield from (f"  {a.text}: --answer {question.id}={a.cause}" for a in question.answers)
        yield ""
    if examination.evidence.snapshot:
        for check in diagnosis.checks:
            yield wrapped(
                check.detail,
                f"  {_STATUS_WORDS.get(check.status, check.status):<12}{check.title:<19}",
            )


def _next_steps(
    examination: Examination, fixed: bool, repairs: list[dict[str, object]]
) -> Iterator[str]:
    folder = [examination.target.folder] if examination.target else []
    findings = examination.diagnosis.findings
    if any(entry["applied"] for entry in repairs):
        yield f"\nTo undo the repair:\n  {command_line('doctor', *folder, '--undo')}"
    if not fixed and repairable_findings(examination):
        yield "\nTo see the repair, and be asked before it is applied, add --fix."
    elif not fixed and not examination.target and any(finding.fix.action for finding in findings):
        yield (
            "\nOn the computer in question, we can repair this:\n  torch-wizard doctor "
            "ENVIRONMENT --fix"
        )
    elif examination.diagnosis.verdict != "healthy":
        yield f"\nTo save a report for someone who can help:\n  {command_line('bundle', *folder)}"


def run_bundle(call: Call) -> int:
    options, request, cancel = call.options, call.request, call.cancel
    path = absolute(options.get("output") or Path(DEFAULT_NAME))
    check_bundle_path(path)
    examination = examine_with_progress(_subject(options, this_computer=True), request, cancel)
    files = save_report(examination, path, ask_first=can_ask() and "yes" not in options)
    if "json" in options:
        show_json({"path": str(path), "files": list(files), "summary": files[SUMMARY_NAME]})
    else:
        show([f"Saved {path}. Nothing was uploaded."])
    return 0


def save_report(examination: Examination, path: Path, ask_first: bool) -> dict[str, str]:
    files = make_report(examination)
    tell(files[SUMMARY_NAME], wrapped(f"The report holds {listed(files)}."))
    tell("Names, home folders and secrets are replaced, as far as we can recognise them.")
    if ask_first and confirm("Read every file first?", default=False):
        tell(*(f"\n===== {name}\n{text}" for name, text in files.items()))
    require_consent(f"Save it as {path}?", not ask_first, "Nothing was saved.")
    write_bundle(path, files)
    return files


def run_text_troubleshooter(request: Request, folder: Path | None, cancel: CancelToken) -> int:
    """The window's troubleshooter as prompts."""
    if folder is None:
        tell("", "Which environment? Give its folder, its project's folder or its Python.")
        answer = ask("Enter checks only this computer:").strip('"')
        folder = Path(answer) if answer else None
    examination = examine_with_progress(Subject(folder=folder), request, cancel)
    show(diagnosis_lines(examination))
    repairs: list[dict[str, object]] = []
    if repairable_findings(examination) and confirm("\nShow the repair?"):
        examination = repair_all(examination, request, False, cancel, repairs)
        show([*diagnosis_lines(examination), *_next_steps(examination, True, repairs)])
    if examination.diagnosis.findings and confirm(
        "\nMake a report to send to someone?", default=False
    ):
        save_report(examination, absolute(Path(DEFAULT_NAME)), ask_first=True)
    return 1 if examination.diagnosis.findings else 0
