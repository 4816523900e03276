"""`--prompts`: a person's own instructions, templates and examples, sent as they are written."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.prompts import Ask, Part, Prompt, exchanges
from reflexnb.core.records import Message, Reply, Role

SLOTS = ("task", "inputs", "checks", "tools", "rubric", "attempt", "feedback", "memory")
_KEYS = ("instructions", "template", "examples")
_SLOT = re.compile(rf"\{{({'|'.join(SLOTS)})\}}")
_CHANGING = ("attempt", "feedback", "memory")


@dataclass(frozen=True, kw_only=True)
class OwnPrompt:
    instructions: str | None = None
    template: str | None = None
    examples: tuple[Message, ...] | None = None

    def around(self, ask: Ask) -> Ask:
        """Wrap `ask`, so that each prompt is reworded before it is sent."""

        async def ask_in_own_words(prompt: Prompt) -> Reply:
            return await ask(self._applied(prompt))

        return ask_in_own_words

    def _applied(self, prompt: Prompt) -> Prompt:
        if self.instructions is not None:
            prompt = replace(prompt, system=self.instructions)
        if self.template is not None:
            pieces = _SLOT.split(self.template)  # Unlike format(), this ignores other braces.
            changes_at = next(
                (n for n in range(1, len(pieces), 2) if pieces[n] in _CHANGING), len(pieces)
            )
            stable, changing = (
                tuple(part for n in places for part in _filled(pieces[n], n % 2 == 1, prompt))
                for places in (range(changes_at), range(changes_at, len(pieces)))
            )
            prompt = replace(
                prompt, stable=stable, changing=changing, between_parts="", examples=()
            )
        return prompt if self.examples is None else replace(prompt, examples=self.examples)


def own_prompts(given: Mapping[Any, Any]) -> dict[Role, OwnPrompt]:
    prompts: dict[Role, OwnPrompt] = {}
    for role, parts in given.items():
        _require_known(role, get_args(Role), "--prompts")
        parts = {"template": parts} if isinstance(parts, str) else parts
        if not isinstance(parts, Mapping):
            raise OptionError(
                f"--prompts: `{role}` takes a template, or a dict of {', '.join(_KEYS)}."
            )
        for key, value in parts.items():
            _require_known(key, _KEYS, f"--prompts, {role}")
            if key != "examples" and not isinstance(value, str):
                raise OptionError(f"--prompts: the {role}'s {key} must be text.")
        needed = {"actor": "{memory}", "judge": "{attempt}"}.get(role, "")
        if needed not in parts.get("template", needed):
            raise OptionError(
                f"--prompts: the {role}'s template has no {needed}, so the {role} would never "
                f"see the {needed[1:-1]}. Add {needed} where it should go."
            )
        examples = _examples(role, parts["examples"]) if "examples" in parts else None
        prompts[role] = OwnPrompt(**{**parts, "examples": examples})
    return prompts


def _filled(piece: str, is_slot: bool, prompt: Prompt) -> Iterator[Part]:
    """The parts for one piece of a template: its own text, or ours for a placeholder."""
    if not is_slot:
        yield Part("", piece)
        return
    ours = [part for part in prompt.parts if part.slot == piece]
    for place, part in enumerate(ours):
        yield replace(part, opening="\n" if place else "", closing="")


def _examples(role: str, examples: Any) -> tuple[Message, ...]:
    match examples:
        case [*pairs] if all(_is_pair(pair) for pair in pairs):
            return exchanges(*pairs)
    raise OptionError(f"--prompts: the {role}'s examples must be a list of (request, reply) pairs.")


def _is_pair(value: object) -> bool:
    match value:
        case (str(), str()):
            return True
    return False


def _require_known(word: object, known: tuple[str, ...], where: str) -> None:
    if word not in known:
        hint = did_you_mean(str(word), known)
        raise OptionError(f"{where}: `{word}` is not one of {', '.join(known)}.{hint}")
