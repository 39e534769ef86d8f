"""Writes a failing run of a `program` check as a plain script. See `common/replay.py`."""

from __future__ import annotations

from grader.runtime.checks.common.replay import Script, Unreplayable
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recorded, Recordings
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.session.session import Session


def replay(
    check: ProgramKeys,
    recordings: Recordings,
    wanted: Recorded,
    session: Session,
    seed: int,
    was_stopped: bool,
) -> str:
    """The script for one run. Empty if no plain script can repeat the run."""
    if check.player or check.varies or session.submission.notebooks:
        return ""
    script = Script(session, check.matching, Tolerance.of(check.tolerance))
    if was_stopped:
        script.add(f"limit_cpu_time({check.timeout:g})")
    if check.has_chance():
        script.add(f"random.seed({seed})")
    try:
        _add_run(script, check, recordings, wanted, session)
    except Unreplayable:
        return ""
    return script.text()


def _add_run(
    script: Script, check: ProgramKeys, recordings: Recordings, wanted: Recorded, session: Session
) -> None:
    script.text_noise = recordings.noise
    run, settings = wanted.run, session.materials.settings
    outputs = sorted(recordings.changed_files)
    given = {*settings.submit, *settings.optional, *session.materials.provided}
    script.lay({name: None for name in outputs if name not in given} | run.files)
    if wanted.complains:
        script.add("sys.stderr = messages = io.StringIO()")
    terminal = script.terminal(run.stdin, wanted.output, [one.output for one in recordings.runs])
    with script.block(terminal):
        script.add(f"status = run_program({', '.join(map(repr, [check.program, *run.args]))})")
    if wanted.complains:
        script.add("sys.stderr = sys.__stderr__", "message = messages.getvalue()")
        script.add('require(message.strip(), "A message belongs on standard error.")')
    if wanted.messages:
        script.add(f"require_text(message, {wanted.messages!r})")
    if check.compares:
        script.require_printed([one.output for one in (wanted, *wanted.ties)])
        script.add(f'require(status == {wanted.status}, f"The exit status is {{status}}.")')
        script.require_written(wanted.written)
    if check.conditions and wanted.case is not None:
        values = session.staff.inputs(recordings.inputs[wanted.case])
        for name, value in zip(check.given, values, strict=True):
            script.add(f"{name} = {script.literal(value)}")
    if "printed" in check.seen_by_holds:
        script.add("printed = terminal.printed")
    if "written" in check.seen_by_holds:
        texts = 'open(name, encoding="utf-8").read()'
        script.add(f"written = {{name: {texts} for name in {outputs!r} if os.path.isfile(name)}}")
    for condition in check.conditions:
        script.require_condition(condition.holds, recordings.origins, recordings.asserting)
