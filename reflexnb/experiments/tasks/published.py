"""Reads benchmarks in their publishers' formats. A record's fields show which one it is."""

import ast
import re
import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reflexnb.core.errors import TaskError, did_you_mean
from reflexnb.evaluators.answers.published import HotpotAnswer
from reflexnb.experiments.tasks import evalplus, unittest_checks
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.programs import Program, with_call
from reflexnb.experiments.tasks.rows import Row
from reflexnb.sandbox.names import bound_names, free_names, parse_or_raise

Record = Mapping[str, Any]

HOTPOT_MODES = ("react", "gold", "no-context")
GAME = "game.tw-pddl"


@dataclass(frozen=True)
class Format:
    name: str
    fields: tuple[str, ...]
    read: Callable[[Record, Row, str], Case]
    modes: tuple[str, ...] = ()
    columns: Collection[tuple[str, str]] = ()
    """What the `columns` option may say of such a file without making it the person's own."""


def format_of(record: object) -> Format | None:
    if not isinstance(record, Mapping):
        return None
    found = next((each for each in _FORMATS if all(name in record for name in each.fields)), None)
    is_lookalike = found and found.name == "GSM8K" and "####" not in str(record["answer"])
    return None if is_lookalike else found


def published_cases(form: Format, rows: Sequence[Row], mode: str) -> list[Case]:
    if mode and mode not in form.modes:
        known = f"{did_you_mean(mode, form.modes)} Choose from {', '.join(form.modes)}."
        raise TaskError(f"{form.name} has no `:{mode}`.{known if form.modes else ' Remove it.'}")
    cases = []
    for row in rows:
        try:
            cases.append(form.read(row.values, row, mode))
        except KeyError as error:
            raise TaskError(f"{row.where}: this {form.name} record has no {error}.") from None
        except (TypeError, ValueError, AttributeError, IndexError, SyntaxError) as error:
            raise TaskError(
                f"{row.where}: this is not a {form.name} record as published ({error})."
            ) from None
    if form.name == "BigCodeBench" and (
        missing := unittest_checks.missing_packages(f"{x.text}\n{x.checks}" for x in cases)
    ):
        warnings.warn(
            f"Some of these tasks import packages that are not installed: {', '.join(missing)}. "
            "Until they are, no solution to those tasks can pass.",
            stacklevel=1,
        )
    return cases


def alfworld_cases(games: Sequence[Path], root: Path) -> list[Case]:
    return [
        Case(
            id="/".join(game.parent.relative_to(root).parts[-2:]) or game.parent.name,
            text="Complete the task in this household.",
            options={"env": f"alfworld:{game.absolute()}"},
            where=str(game),
        )
        for game in games
    ]


def _humaneval(record: Record, row: Row, mode: str) -> Case:
    """Read a HumanEval record, or a LeetCode-style one, which adds `visible_tests`."""
    entry = _text(record["entry_point"])
    tests = _lines(record.get("hidden_tests") or record.get("test") or "")
    if not tests.strip():
        raise ValueError("it has no hidden tests: put them in `test`")
    shown = record.get("visible_tests") or ()
    shown = (
        [ast.unparse(node) for node in parse_or_raise(shown).body]
        if isinstance(shown, str)
        else shown
    )
    program = Program(
        prompt=_text(record["prompt"]),
        target=re.split(r"[(.]", entry)[0],  # As in Solution().twoSum.
        tests=with_call(tests, entry),
        shown=[_text(line).strip() for line in shown],
    )
    for source in (program.tests, *program.shown):
        parse_or_raise(source)
    if "plus_input" in record:
        program = _with_plus_inputs(program, record)
    elif unittest_checks.has_test_case(tests) and "def check(" not in tests:
        program = _with_unittest(program)
    return program.case(str(record.get("task_id") or record.get("name") or row.number), row.where)


def _evalplus(record: Record, row: Row, mode: str) -> Case:
    """MBPP+ has its first assert in its prompt, which is a docstring."""
    if "assertion" not in record:
        return _humaneval({"test": "pass", **record}, row, mode)
    asserts = [ast.unparse(node) for node in parse_or_raise(_text(record["assertion"])).body]
    modules = free_names(parse_or_raise("\n".join(asserts))) & sys.stdlib_module_names
    program = Program(
        prompt=_text(record["prompt"]).strip().removeprefix('"""').removesuffix('"""').strip(),
        target=_text(record["entry_point"]),
        tests="\n".join(asserts),
        shown=[line for line in asserts if line.startswith("assert")][:1],
        imports="\n".join(f"import {x}" for x in sorted(modules - {record["entry_point"]})),
    )
    return _with_plus_inputs(program, record).case(str(record["task_id"]), row.where)


def _with_plus_inputs(program: Program, record: Record) -> Program:
    return replace(program, scored_by=evalplus.plus_check(record), timeout=evalplus.SECONDS)


def _bigcodebench(record: Record, row: Row, mode: str) -> Case:
    tests = _text(record["test"])
    parse_or_raise(tests)
    program = Program(
        prompt=_text(record["complete_prompt"]), target=_text(record["entry_point"]), tests=tests
    )
    if mode == "instruct":
        opening = _text(record["code_prompt"]).rpartition(f"def {program.target}(")[0]
        program = replace(program, prompt=_text(record["instruct_prompt"]), given=opening)
    return _with_unittest(program).case(str(record.get("task_id") or row.number), row.where)


def _with_unittest(program: Program) -> Program:
    """The examples in these prompts often read files that are not there, or print random values."""
    check = unittest_checks.unittest_check(program.tests, program.target)
    return replace(program, scored_by=check, uses_examples=False, timeout=unittest_checks.SECONDS)


def _multipl_e(record: Record, row: Row, mode: str) -> Case:
    prompt, tests = _text(record["prompt"]), _text(record.get("test") or record["tests"])
    if record["language"] == "py":
        entry = record.get("entry_point") or re.findall(r"^def (\w+)", prompt, re.MULTILINE)[-1]
        return _humaneval({**record, "entry_point": entry, "test": tests}, row, mode)
    if record["language"] != "rs":
        raise ValueError(f"its language is {record['language']}, and only py and rs can be run")
    body = tests[tests.index("fn main") :].strip().split("\n")[1:-1]
    return Case(
        id=str(record["name"]),
        text=prompt,
        checks="\n".join(["// hidden", *filter(None, map(str.strip, body))]),
        options={"lang": "rust", "target": re.findall(r"^fn (\w+)", prompt, re.MULTILINE)[-1]},
        where=row.where,
        published=True,
    )


def _mbpp(record: Record, row: Row, mode: str) -> Case:
    """The model sees the first assert, to learn the function's name. All asserts are scored."""
    tests = [_text(line).strip() for line in record["test_list"]]
    defined = bound_names(parse_or_raise(_text(record["code"])))
    functions = re.findall(r"^def (\w+)", record["code"], re.MULTILINE)
    called = free_names(parse_or_raise(tests[0])) & defined
    # A test may use a module that only the reference solution imports.
    borrowed = sorted(called & sys.stdlib_module_names - set(functions))
    imports = [*record.get("test_imports", ()), *(f"import {name}" for name in borrowed)]
    program = Program(
        prompt=_text(record.get("prompt") or record["text"]),
        target=[name for name in functions if name in called][-1],
        tests="\n".join([record.get("test_setup_code", ""), *tests]).strip(),
        shown=tests[:1],
        imports=_lines(list(dict.fromkeys(imports))),
    )
    return program.case(f"MBPP/{record['task_id']}", row.where)


def _hotpotqa(record: Record, row: Row, mode: str) -> Case:
    context, facts = record["context"], record["supporting_facts"]
    if isinstance(context, Mapping):  # As Hugging Face lays it out.
        context, facts = zip(context["title"], context["sentences"], strict=True), [facts["title"]]
        gold = set(facts[0])
    else:
        gold = {title for title, _ in facts}
    paragraphs = {title: "".join(sentences) for title, sentences in context}
    text, options = _text(record["question"]), {"expect": HotpotAnswer(_text(record["answer"]))}
    if mode == "gold":
        shown = (f"{title}: {words}" for title, words in paragraphs.items() if title in gold)
        text = "\n\n".join([*shown, f"Question: {text}"])
    more = {} if mode in ("gold", "no-context") else {"docs": paragraphs}
    id_ = str(record.get("_id") or record.get("id") or row.number)
    return Case(id=id_, text=text, options=options | more, where=row.where)


def _gsm8k(record: Record, row: Row, mode: str) -> Case:
    _, marked, answer = _text(record["answer"]).rpartition("####")
    if not marked or not answer.strip():
        raise ValueError("its answer does not end in `#### NUMBER`")
    return Case(
        id=f"GSM8K/{row.number}",
        text=_text(record["question"]),
        options={"expect": answer.strip()},
        where=row.where,
    )


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected text, and found {value!r:.40}")
    return value


def _lines(value: Any) -> str:
    return value if isinstance(value, str) else "\n".join(value)


_FORMATS = (
    Format("EvalPlus", ("prompt", "entry_point", "plus_input"), _evalplus),
    Format(
        "BigCodeBench",
        ("complete_prompt", "entry_point", "test"),
        _bigcodebench,
        modes=("complete", "instruct"),
        columns=(("task", "complete_prompt"), ("hidden_checks", "test"), ("id", "task_id")),
    ),
    Format("MultiPL-E", ("name", "language", "prompt"), _multipl_e),
    Format("LeetCode-style", ("prompt", "entry_point", "visible_tests"), _humaneval),
    Format("HumanEval", ("prompt", "entry_point", "test"), _humaneval),
    Format("MBPP", ("task_id", "code", "test_list"), _mbpp),
    Format("HotpotQA", ("question", "supporting_facts", "context"), _hotpotqa, HOTPOT_MODES),
    Format("GSM8K", ("question", "answer"), _gsm8k),
)
