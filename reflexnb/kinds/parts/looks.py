"""Connects an actor that writes code to the sandbox, so that it can look before it answers."""

from dataclasses import replace

from reflexnb.actors.looking import Looking
from reflexnb.core.prompts import Ask, Prompt
from reflexnb.core.records import Reply
from reflexnb.evaluators.checks import CheckEvaluator
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.files import allowed_files
from reflexnb.sandbox.jobs import Check

MOST_LOOKS = 10


def ask_for_code(session: Session, may_look: bool = True) -> Ask:
    """Like `session.ask("actor")`. It adds the time limit to the prompt, and runs any looks."""
    ask, options, task = session.ask("actor"), session.options, session.reading.task
    if not session.checkers:
        return ask
    [checker] = session.checkers

    async def with_time_limit(prompt: Prompt) -> Reply:
        limit = f" The code must finish within {checker.time_limit:g} seconds."
        is_told = (options.check_timeout or task.inputs) and options.sandbox != "off"
        return await ask(replace(prompt, system=prompt.system + limit * bool(is_told)))

    if not (may_look and task.inputs):
        return with_time_limit
    return Looking(
        ask=with_time_limit,
        run_look=lambda code: _look(session, checker, code),
        log=session.log,
        most_looks=options.max_steps or MOST_LOOKS,
    )


async def _look(session: Session, checker: CheckEvaluator, code: str) -> str:
    if not checker.can_run:
        return "No code can be run here."
    suite, found = checker.visible, session.reading.found
    files = {**found.files, **allowed_files(session.options.allow_read)}
    job = replace(
        suite.job,
        targets=(),
        guarded=(),
        tables=(),
        updates=(),
        files={path: real for path, real in suite.job.files.items() if real in files.values()},
        keep_values=False,
        finds_result=True,
        is_look=True,
    )
    report = await checker.run([Check(source="pass")], code, replace(suite, job=job))
    [outcome] = report.outcomes
    result = "" if report.facts.is_printed else report.facts.result
    return "\n".join(filter(None, [report.output.rstrip(), result, outcome.detail]))
