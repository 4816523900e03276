"""Registers `%%reflexion`, `%reflexion` and `%config Reflexion`. The rest loads on first use."""

import re
from typing import Any

from IPython.core import completer
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from traitlets import Any as AnyTrait
from traitlets import TraitError

from reflexnb.core.errors import OptionError
from reflexnb.core.interrupt import short_interrupt
from reflexnb.notebook import front_end
from reflexnb.notebook.failures import Failures
from reflexnb.reading.options import OPTIONS, Option


class _Default(AnyTrait):
    """A `%config` default, checked when it is set."""

    def __init__(self, option: Option) -> None:
        super().__init__(None, allow_none=True, help=option.meaning)
        self.option = option

    def validate(self, owner: object, value: Any) -> Any:
        try:
            self.option.read(value)
        except OptionError as error:
            raise TraitError(str(error)) from None
        return value


_DEFAULTS = {name: _Default(o).tag(config=True) for name, o in OPTIONS.items() if o.configurable}
_failures = Failures()
_MAGIC_LINE = re.compile(r"\s*(%%?)reflexion\s(.*)")


@magics_class
class Reflexion(Magics):
    """Defaults for %%reflexion."""

    locals().update(_DEFAULTS)

    @no_var_expand
    @line_cell_magic
    @short_interrupt()
    def reflexion(self, line: str, cell: str | None = None) -> None:
        """Work on the cell's task until its checks pass. `%reflexion help` lists the options."""
        from reflexnb.notebook import cell as cells
        from reflexnb.notebook import subcommands

        assert self.shell
        values = {name: getattr(self, name) for name in _DEFAULTS}
        configured = {name: value for name, value in values.items() if value is not None}
        defaults = front_end.defaults(self.shell, configured)
        try:
            if cell is None:
                subcommands.dispatch(self.shell, line, defaults, _failures)
            else:
                cells.run_cell(self.shell, line, cell, defaults)
        except OptionError as error:
            # Nothing in the notebook shows where this model came from.
            model = "" if "model" in configured else defaults.values.get("model", "")
            if not model or model in line or model not in str(error):
                raise
            raise OptionError(
                f"{error} That model is the default in Settings > Settings Editor > Reflexion."
            ) from None


class _Matcher:
    """Completes the magic's line, and leaves every other line to IPython."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell

    def install(self) -> None:
        if not hasattr(completer, "context_matcher"):  # Colab has IPython 7, which lacks it.
            self._shell.set_hook("complete_command", self._hook, re_key=_MAGIC_LINE.pattern)
            return

        @completer.context_matcher(identifier="reflexnb", priority=200)  # type: ignore[untyped-decorator]
        def match(context: completer.CompletionContext) -> Any:
            if not (found := _MAGIC_LINE.fullmatch(context.text_until_cursor)):
                return {"completions": []}
            word, offers = self._complete(found)
            return {
                "completions": [completer.SimpleCompletion(each, type="param") for each in offers],
                "matched_fragment": word,
                "ordered": True,
                "suppress": True,
            }

        self._shell.Completer.custom_matchers.append(match)

    def _hook(self, shell: InteractiveShell, event: Any) -> list[str]:
        """Each offer must begin with `event.symbol`, which is IPython's idea of the last word."""
        if not (found := _MAGIC_LINE.fullmatch(event.text_until_cursor)):
            return []
        word, offers = self._complete(found)
        return [event.symbol + offer.removeprefix(word) for offer in offers]

    def _complete(self, found: re.Match[str]) -> tuple[str, list[str]]:
        # JupyterLab waits one second for an answer, so this must not import the engine.
        from reflexnb.notebook.completion import complete

        variables = front_end.notebook_variables(self._shell)
        word, offers = complete(found[2], found[1] == "%%", variables)
        return word, offers or [word]  # With no completions, IPython would offer Python names.


def keep_cell_as_typed(lines: list[str]) -> list[str]:
    """Pass a `%%reflexion` cell to its magic unchanged. IPython would strip its `>>> ` prompts."""
    start = next((n for n, line in enumerate(lines) if line.strip()), 0)
    name, *line = "".join(lines[start : start + 1]).split(maxsplit=1) or [""]
    if name != "%%reflexion":
        return lines
    arguments = ("reflexion", "".join(line).strip(), "".join(lines[start + 1 :]) or "\n")
    return [f"get_ipython().run_cell_magic{arguments!r}\n"]


# With this set, a terminal skips it when testing whether a cell is complete.
keep_cell_as_typed.has_side_effects = True  # type: ignore[attr-defined]


def install(shell: InteractiveShell) -> None:
    shell.register_magics(Reflexion)
    if keep_cell_as_typed not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.insert(0, keep_cell_as_typed)
        shell.events.register("post_run_cell", lambda result: _failures.note(result, shell.user_ns))
        _Matcher(shell).install()
    if front_end.is_colab(shell):
        from reflexnb.notebook.colab_secrets import copy_keys

        copy_keys()
