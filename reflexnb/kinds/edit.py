"""A change to files, asked for with --edit. They are written once the change has passed."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from reflexnb.actors.editor import AnswerAsDiff, EditActor
from reflexnb.actors.extraction import NoCode
from reflexnb.actors.file_replies import FileReplies
from reflexnb.core import events as e
from reflexnb.core import patches
from reflexnb.core.errors import OptionError, TaskError, Unsolved
from reflexnb.core.patches import SourceFile
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Task, Variable
from reflexnb.core.secrets import Secrets
from reflexnb.evaluators import command, edits
from reflexnb.journal import file_changes
from reflexnb.kinds.parts.actors import chosen_actor
from reflexnb.kinds.parts.earlier_edit import Start, start_of
from reflexnb.kinds.parts.evaluators import Evaluators, describe_sandbox, text_evaluators
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.edited_files import (
    edited_paths,
    new_file_note,
    require_writable,
    source_file,
    without_edited,
)
from reflexnb.reading.files import allowed_files
from reflexnb.reading.question import read_prose
from reflexnb.reading.request import TaskRequest
from reflexnb.sandbox import levels
from reflexnb.sandbox.private_copy import Selection

_OTHER_KINDS_OPTIONS = (
    "expect", "env", "target", "write_tests", "update", "maximize", "minimize", "schema",
)  # fmt: skip
_CHECK = re.compile(r"^[^\S\n]*(assert\b|>>> |def test_).*", re.MULTILINE)
_SANDBOX_OFF = "sandbox off", ("The test command runs with no isolation, on a copy of the folder.",)


@dataclass(frozen=True, kw_only=True)
class FileEdit(Kind):
    root: Path
    files: tuple[SourceFile, ...]
    cell: str
    """Identifies the task in the records of what it wrote."""
    on_disk: Mapping[Path, bytes | None]
    start: Start
    only: tuple[str, ...] = ()
    """If given, the only entries of `root` that the test command gets."""
    has_own_evaluator: bool = False

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if request.options.edit:
            kind = cls.in_folder(Path.cwd(), request, secrets)
            require_writable(kind.files)
            return kind
        if request.options.test:
            raise OptionError("--test judges a change to files. Name them with --edit PATH.")
        return None

    @classmethod
    def in_folder(cls, root: Path, request: TaskRequest, secrets: Secrets) -> Self:
        _refuse_what_would_be_ignored(request)
        options, text = request.options, secrets.scrub(request.text).strip()
        root = root.resolve()
        names = edited_paths(options.edit, root, options.test)
        on_disk = {path: file_changes.contents(path) for path in names}
        cell = file_changes.digest(repr((text, sorted(names.values()))).encode())
        start = start_of(cell, on_disk)
        if start.is_built_on and options.fresh:
            start = Start(on_disk)
        files = tuple(source_file(name, path, start.contents[path]) for path, name in names.items())
        prose = without_edited(read_prose(Task(text=text), request.variables, secrets), names)
        shown = [Variable(name=x.name, description=f"\n{x.shown(secrets)}") for x in files]
        reading = replace(
            prose,
            task=replace(prose.task, inputs=(*prose.task.inputs, *shown)),
            inputs={**prose.inputs, **{file.name: file.data for file in files}},
            notes=(*prose.notes, *(new_file_note(x) for x in files if x.data is None)),
        )
        return cls(
            reading,
            root=root,
            files=files,
            cell=cell,
            on_disk=on_disk,
            start=start,
            has_own_evaluator=bool(options.test),
        )

    def actor(self, session: Session) -> Actor:
        shown = {file.name: file.shown(session.log.secrets) for file in self.files}
        replies = FileReplies(shown, self.reading.task.text)
        first_output = session.commands[0].first_output if session.commands else str
        # Asked for the file straight away, a small model mostly copies it unchanged.
        plans = session.options.actor == "cot" or session.models.remedies.copies_its_code
        usual = EditActor(session.ask("actor"), replies, first_output, plans)
        try:
            # AnswerAsDiff reads the answers of the person's own actor.
            read = None if session.options.has_own_actor else replies.read
            actor = chosen_actor(session, usual, read, replies.read_given)
        except NoCode as problem:
            raise OptionError(f"--start-from: {problem}") from None
        return AnswerAsDiff(actor, replies) if session.options.has_own_actor else actor

    def evaluators(self, session: Session) -> Evaluators:
        options, edit = session.options, edits.SoundEdit(self.files, session.log.secrets)

        def new_text(trajectory: Any) -> Any:
            return self._value(session, trajectory.answer)

        if not options.test:
            others = text_evaluators(session, {}, new_text).by_name
            return Evaluators({edits.SOURCE: edit, **others})
        is_off = options.sandbox == "off"
        sandbox = _SANDBOX_OFF if is_off else describe_sandbox(options)
        level = None if is_off else levels.strongest()
        words = re.findall(r"""[^\s'"=:;&|<>()]+""", options.test)
        selection = Selection(
            root=self.root,
            edited=[file.name for file in self.files],
            mentioned=[Path(os.path.normpath(word)).as_posix() for word in words],
            allowed=list(allowed_files(options.allow_read).values()),
            only=self.only,
            can_link=level in ("full", "partial"),
        )
        tests = command.CommandEvaluator(
            line=options.test,
            edit=edit,
            selection=selection,
            level=level,
            timeout=options.check_timeout,
            log=session.log,
        )
        session.commands.append(tests)
        session.closing.callback(tests.close)
        return replace(text_evaluators(session, {command.SOURCE: tests}, new_text), sandbox=sandbox)

    async def begin(self, session: Session) -> None:
        if self.start.written:
            _say(
                session, f"This task has edited {self._names} before. It starts from the old text."
            )
        for tests in session.commands:
            session.log.emit(e.Waiting(message="Running the test command on the files as they are"))
            await tests.open()

    async def finish(self, session: Session, answer: str) -> Callable[[], str] | None:
        by_name = patches.apply(answer, self.files, session.log.secrets)
        new = {Path(file.path): by_name[file.name] for file in self.files}
        if session.options.no_bind:
            _say(session, f"Nothing was written to {self._names}, because of --no-bind.")
            return None
        now = {path: file_changes.contents(path) for path in new}
        if new == now or (new == self.start.written and now == self.on_disk):
            _say(session, f"The change is already in {self._names}. Nothing was written.")
            return None
        for file in self.files:
            if now[path := Path(file.path)] != self.on_disk[path] or self.start.is_built_on:
                raise Unsolved(
                    f"An attempt passed, but {file.name} has changed on disk since the task read "
                    "it, so nothing was written. The run keeps the attempt's diff."
                )
        changed = {path: data or b"" for path, data in new.items() if data != now[path]}
        record = file_changes.write(self.cell, changed)
        names = ", ".join(file.name for file in self.files if Path(file.path) in changed)
        _say(session, f"Wrote {names}. `%reflexion undo` takes that back.")
        for module in _imported_from(changed):
            _say(session, _reload_advice(module))
        return record.undo

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        return Delivery(value=self._value(session, answer))

    @property
    def _names(self) -> str:
        return ", ".join(file.name for file in self.files)

    def _value(self, session: Session, answer: str) -> str | dict[str, str]:
        new = patches.apply(answer, self.files, session.log.secrets)
        texts = {file.name: (new[file.name] or b"").decode(file.encoding) for file in self.files}
        return texts if len(texts) > 1 else texts[self.files[0].name]


def _reload_advice(module: str) -> str:
    return (
        f"This Python still has the old `{module}`. Reload it with "
        f"`import importlib, {module}; importlib.reload({module})`, and import its names again."
    )


def _refuse_what_would_be_ignored(request: TaskRequest) -> None:
    if not request.text.strip():
        raise TaskError("There is no task. Below the first line, say what should change.")
    outside_fences = re.sub(r"```.*?```", "", request.text, flags=re.DOTALL)
    found = _CHECK.search(outside_fences)
    if check := request.checks.strip() or (found and found[0].strip()):
        raise TaskError(
            f"--edit does not run checks in the cell, such as `{check.splitlines()[0][:70]}`. Put "
            'them in a test file and pass --test "pytest FILE". To only quote one, fence it in ```.'
        )
    for name in _OTHER_KINDS_OPTIONS:
        if request.typed.get(name):
            raise OptionError(f"--{name.replace('_', '-')} does not go with --edit. Remove one.")


def _say(session: Session, message: str) -> None:
    """Show a note without storing it, since it is true only this time and not of a replay."""
    session.log.restore(e.Noted(message=message, at=round(session.log.seconds, 3)))


def _imported_from(paths: Mapping[Path, bytes]) -> Iterator[str]:
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        is_alike = any(file.endswith(path.name) for path in paths)
        if is_alike and Path(file).resolve() in paths:
            yield name
