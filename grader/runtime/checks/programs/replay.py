"""Writes a failing run of a `program` check as a plain script. See `common/replay.py`."""

from __future__ import annotations

from grader.model.materials import python_file
from grader.runtime.checks.common.replay import Script, Unreplayable, scripted
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recorded, Recordings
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

    def write(script: Script) -> None:
        answer = "terminal.printed if result is None else result"
        varying = answer if check.player else "terminal.printed"
        with script.seeded(seed, varying * check.varies):
            _add_run(script, check, recordings, wanted, session)

    return scripted(check, session, was_stopped, write)


def _add_run(
    script: Script, check: ProgramKeys, recordings: Recordings, wanted: Recorded, session: Session
) -> None:
    if wanted.figure or "figure" in check.seen_by_holds:
        raise Unreplayable
    script.text_noise = recordings.noise
    run, settings = wanted.run, session.materials.settings
    outputs = sorted(recordings.changed_files)
    given = {*settings.submit, *settings.optional, *session.materials.provided}
    script.lay({name: None for name in outputs if name not in given} | run.files)
    if wanted.complains:
        script.add("sys.stderr = messages = io.StringIO()")
    if (check.conditions or check.player) and wanted.case is not None:
        values = session.staff.inputs(recordings.inputs[wanted.case])
        for name, value in zip(check.given, values, strict=True):
            script.add(f"{name} = {script.literal(value)}")
    if check.player:
        script.add("status = 0  # in case the player finishes first")
        terminal = script.player(recordings.origins, ends_input=True)
    else:
        terminal = script.terminal(run.stdin, wanted.output, [r.output for r in recordings.runs])
    with script.block(terminal):
        if notebook := script.notebook(python_file(check.program)):
            script.add(f"run_notebook({notebook!r})", "status = 0")
        else:
            script.add(f"status = run_program({repr([check.program, *run.args])[1:-1]})")
    script.add(*["result = terminal.result"] * bool(check.player))
    if wanted.complains:
        script.add("sys.stderr = sys.__stderr__", "message = messages.getvalue()")
        script.add('require(message.strip(), "A message belongs on standard error.")')
    if wanted.messages:
        script.add(f"require_text(message, {wanted.messages!r})")
    if check.compares:
        script.require_printed([one.output for one in (wanted, *wanted.ties)])
        script.add(f'require(status == {wanted.status}, f"The exit status is {{status}}.")')
        script.require_written(wanted.written)
    if "printed" in check.seen_by_holds:
        script.add("printed = terminal.printed")
    if "written" in check.seen_by_holds:
        texts = 'open(name, encoding="utf-8").read()'
        script.add(f"written = {{name: {texts} for name in {outputs!r} if os.path.isfile(name)}}")
    for condition in check.conditions:
        script.require_condition(condition.holds, recordings.origins, recordings.asserting)
