"""The evaluator that every edit meets first: it must fit, change something, and compile."""

import json
import tomllib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from reflexnb.core import patches
from reflexnb.core.patches import Misfit, SourceFile
from reflexnb.core.protocols import Submission
from reflexnb.core.records import Verdict
from reflexnb.core.secrets import Secrets

SOURCE = "a syntax check"


@dataclass(frozen=True)
class SoundEdit:
    files: Sequence[SourceFile]
    secrets: Secrets

    async def evaluate(self, submission: Submission) -> Verdict:
        patch = submission.trajectory.answer
        try:
            self.edited(patch)
        except Misfit as misfit:
            return Verdict(passed=False, feedback=str(misfit), source=SOURCE, changes=patch)
        return Verdict(passed=True, source=SOURCE, changes=patch)

    def edited(self, patch: str) -> dict[str, bytes | None]:
        """The contents of every file after the patch. Raises Misfit if the edit is unsound."""
        new = patches.apply(patch, self.files, self.secrets)
        changed = [file for file in self.files if new[file.name] != file.data]
        if not changed:
            raise Misfit("The attempt changes nothing.")
        for file in changed:
            # Some files that are named .json have comments, and never did parse.
            must_parse = file.name.endswith(".py") or not file.data
            problem = _syntax_error(file.name, new[file.name] or b"")
            if problem and (must_parse or not _syntax_error(file.name, file.data or b"")):
                raise Misfit(f"{file.name} does not compile: {problem}")
        return new


def _syntax_error(name: str, data: bytes) -> str:
    try:
        if name.endswith(".py"):
            with warnings.catch_warnings(action="ignore"):
                compile(data, "<edited file>", "exec", dont_inherit=True)
        elif name.endswith((".json", ".ipynb")):
            json.loads(data)
        elif name.endswith(".toml"):
            tomllib.loads(data.decode())
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}\n  {(error.text or '').strip()}".rstrip()
    except (ValueError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply"
    return ""
