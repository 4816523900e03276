"""Reads promptfoo's sheets, whose `__expected` columns hold assertions such as `icontains: a`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.evaluators.assertions import KINDS, Assertion, Assertions
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.cell_values import cell_texts
from reflexnb.experiments.tasks.columns import Columns
from reflexnb.experiments.tasks.own import own_cases, pairs_of
from reflexnb.experiments.tasks.rows import Row, TableRow

_RUBRICS = ("llm-rubric", "grade")
# Any other text is an answer, even with a colon in it.
_OTHER_KINDS = (
    r"javascript|fn|eval|python|ruby|file|webhook|similar(?::\w+)?|classifier|moderation|factuality"
    r"|levenshtein|rouge-\w|bleu|gleu|meteor|cost|latency|g-eval|pi|select-best|max-score"
    r"|[a-z]+-rubric|trajectory|skill-used|f-score"
    r"|guardrails|word-count|finish-reason|perplexity(?:-score)?|(?:answer|conversation)-relevance"
    r"|(?:contains|context|model-graded|trace|tool|search|assert)-[a-z\d-]+"
    r"|is-(?:sql|xml|html|refusal|valid-[a-z-]+)"
)
_ASSERTION = re.compile(
    rf"(not-)?({'|'.join([*KINDS, *_RUBRICS])}|{_OTHER_KINDS})(?:\([\d.]+\))?(?::(.*))?", re.DOTALL
)


def is_its_header(names: Iterable[object]) -> bool:
    return any(map(_is_expected, names))


def promptfoo_cases(
    rows: Sequence[Row], names: Sequence[object], name: str, columns: Columns, judged: bool
) -> list[Case]:
    mapped = {ours: theirs for ours, theirs in columns.mapped.items() if not _is_expected(theirs)}
    variables = [str(each) for each in names if str(each).strip()[:2] not in ("", "__")]
    variables = [each for each in variables if not columns.ours(each)]
    if not Columns(mapped).rank(names):
        if len(variables) != 1:
            also = ", and promptfoo keeps its prompt elsewhere. Write the whole prompt in a column"
            raise columns.missing(name, "task", names, also)
        mapped["task"] = variables[0]
    by_place = {row.where: row for row in rows}
    plain = [
        replace(row, values=TableRow(x for x in pairs_of(row) if not _is_read_here(x[0])))
        for row in rows
    ]
    cases = own_cases(plain, name, Columns(mapped), judged=True)
    return [_with_assertions(case, by_place[case.where], judged) for case in cases]


def _with_assertions(case: Case, row: Row, judged: bool) -> Case:
    def texts(wanted: str) -> list[str]:
        cells = [(str(k), v) for k, v in pairs_of(row) if _plain(k).startswith(wanted)]
        return [text for name, value in cells for text in cell_texts(value, name, row.where)]

    if not (written := texts("__expected")) and not (judged or case.options):
        raise TaskError(
            f"{row.where}: `__expected` is empty, so nothing could judge it. Fill that in, or "
            "remove the row."
        )
    found = [_assertion(text, row.where) for text in written]
    options: dict[str, Any] = dict(case.options)
    if rubrics := [each.value for each in found if each.kind in _RUBRICS]:
        options["judge"] = "\n".join(rubrics)
    match [each for each in found if each.kind not in _RUBRICS]:
        case [Assertion(kind="equals", is_negated=False, value=answer)]:
            options["expect"] = (answer,)
        case [_, *_] as several:
            options["evaluator"] = Assertions(tuple(several))
    text = " ".join([*texts("__prefix"), case.text, *texts("__suffix")])
    return replace(case, text=text, options=options)


def _assertion(text: str, where: str) -> Assertion:
    found = _ASSERTION.fullmatch(text)
    is_a_word = found and found[3] is None and "-" not in text  # As in the answer "python".
    if not found or is_a_word:
        return Assertion(kind="equals", value=text)
    is_negated, kind, value = bool(found[1]), found[2], (found[3] or "").strip()
    has_schema = kind.endswith("json") and value
    if (kind not in KINDS and (is_negated or kind not in _RUBRICS)) or has_schema:
        raise TaskError(
            f"{where}: promptfoo's `{found[1] or ''}{kind}`{' with a schema' * bool(has_schema)} "
            f"cannot be run here. Change it or remove the row. These can: {', '.join(KINDS)}, each "
            "of them after not-, and llm-rubric."
        )
    if not value and not kind.endswith("json"):
        raise TaskError(f"{where}: `{text}` has no value. Write it after the colon.")
    try:
        re.compile(value if kind == "regex" else "")
    except re.error as error:
        raise TaskError(f"{where}: Python cannot read that regex ({error}). Change it.") from None
    return Assertion(kind=kind, value=value, is_negated=is_negated)


def _is_expected(name: object) -> bool:
    return bool(re.fullmatch(r"__expected\d*", _plain(name)))


def _is_read_here(name: object) -> bool:
    return _is_expected(name) or _plain(name) in ("__prefix", "__suffix", "__description")


def _plain(name: object) -> str:
    return str(name).strip().lower()
