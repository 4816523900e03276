"""Finds the code in a model's reply."""

import ast
import builtins
import re
import textwrap
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from reflexnb.core.prompts import without_thinking
from reflexnb.core.records import GIVEN_CLASS, Reply
from reflexnb.sandbox.names import bound_names, free_names, parse

REFUSED = "The model refused to answer."

_TICKS = re.compile(r"[^`]*+(?P<fence>`{3,}+) *+(?P<tag>[\w+-]*+)[^`]*+")
_TILDES = re.compile(r"(?P<fence>~{3,}) *(?P<tag>[\w+-]*)")
_PROSE_AFTER_CODE = re.compile(r"\n\n(?=[A-Z][a-z']*+,? [a-z`])")
_LOOK = re.compile(r"\s*# *look[.:]?[ \t]*\r?\n", re.IGNORECASE)
_LOOK_ABOVE_FENCE = re.compile(r"\A\s*(# *look\n)\s*(```\w*\n)")
_TAKES_BACK = re.compile(r"^(?:Wait|Actually|Oops|Sorry|Correction)[,.!:] ", re.MULTILINE)
_STATEMENTS = (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef)
_TAGS = {"python": ("", "python", "python3", "py", "py3", "ipython"), "rust": ("", "rust", "rs")}
_USUAL_IMPORTS = {
    **{name: f"from typing import {name}" for name in typing.__all__ if name[0].isupper()},
    **{name: f"from collections import {name}" for name in ("Counter", "OrderedDict", "ChainMap")},
}


class _Block(typing.NamedTuple):
    tag: str
    code: str
    closed: bool


class NoCode(Exception):
    """The reply has no usable code. The message becomes feedback for the next trial."""


def extract_code(reply: Reply, targets: tuple[str, ...], stub: str = "") -> str:
    blocks = _code_blocks(
        reply,
        "python",
        lambda code: _defines(code, targets),
        lambda text: _is_bare_code(text, stub),
    )
    return _without_asserts(_solution(blocks, targets, stub)).strip("\n").rstrip()


def extract_analysis(
    reply: Reply, inputs: Collection[str], must_be_code: bool, prefers_prose: bool
) -> str | None:
    """The reply's code blocks as one cell, or None if the reply is prose."""

    def is_code(text: str, made: Collection[str] = ()) -> bool:  # "Paris" is valid Python too.
        tree = parse(_dedented(text))
        statements = tree.body if tree else []
        uses_input = tree and free_names(tree) & {*inputs, *made}
        return bool(uses_input) or any(isinstance(each, _STATEMENTS) for each in statements)

    text = without_thinking(reply.text)
    fenced = list(_blocks(text))
    code = [x.code for x in fenced if x.tag in _TAGS["python"] and (x.tag or is_code(x.code))]
    is_illustration = prefers_prose and 2 * sum(map(len, code)) < len(text) - 40
    if not must_be_code and (is_illustration or not (code if fenced else is_code(text))):
        return None
    blocks = [_dedented(block) for block in _code_blocks(reply, "python", is_code, is_code)]
    made = {name for block in blocks for name in _defines(block, ())}
    cell = [block.strip("\n") for block in blocks if is_code(block, made)] or blocks[:1]
    return _without_asserts("\n".join(_not_taken_back(cell, text))).strip("\n").rstrip()


def _not_taken_back(cell: list[str], text: str) -> list[str]:
    """After "Wait, that is wrong", only the later blocks count, if they can run by themselves."""
    *before, after = _TAKES_BACK.split(text)
    later = {_dedented(block.code).strip("\n") for block in _blocks(after)}
    if not (before and (kept := [block for block in dict.fromkeys(cell) if block in later])):
        return cell
    dropped, tree = parse("\n".join(x for x in cell if x not in later)), parse("\n".join(kept))
    needed = free_names(tree) - bound_names(tree) if tree else set()
    return kept if tree and not (dropped and needed & bound_names(dropped)) else cell


def is_look(code: str) -> bool:
    return bool(_LOOK.match(code))


def look_in(reply: Reply) -> str:
    """The code of the reply's looks. It is empty if the reply has any other code, or none."""
    text = _LOOK_ABOVE_FENCE.sub(r"\2\1", without_thinking(reply.text))
    blocks = [block for block in _blocks(text) if block.tag in _TAGS["python"]]
    looks = [_dedented(x.code).strip() for x in blocks if is_look(x.code)]
    is_whole = all(block.closed for block in blocks) or reply.stop == "end"
    has_solution = any(block.tag and not is_look(block.code) for block in blocks)
    return "\n".join(looks) if is_whole and not has_solution else ""


def extract_cell(reply: Reply) -> str:
    """The code of a whole notebook cell. Unlike `extract_code`, this keeps the asserts."""
    blocks = _code_blocks(reply, "python", parse, lambda text: _is_bare_code(text, ""))
    return _dedented(max(reversed(blocks), key=len)).strip()


def extract_rust(reply: Reply, targets: tuple[str, ...], uses: Iterable[str]) -> str:
    def defines(code: str) -> bool:
        return any(re.search(rf"\b(fn|struct|enum) {name}\b", code) for name in targets)

    blocks = _code_blocks(reply, "rust", defines, defines)
    code = next(filter(defines, reversed(blocks)), blocks[0]).strip()
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"^use [^;]*", code, re.MULTILINE))))
    missing = [line for line in uses if re.findall(r"\w+", line)[-1] not in imported]
    return "\n".join([*missing, code])


def _code_blocks(
    reply: Reply,
    language: str,
    is_solution: Callable[[str], object],
    is_bare: Callable[[str], object],
) -> list[str]:
    if reply.stop == "refusal":
        raise NoCode(REFUSED)
    text = without_thinking(reply.text).replace("\r\n", "\n").replace("\r", "\n")
    fenced = list(_blocks(text))
    if fenced and not fenced[-1].closed and reply.stop == "end":
        # The model finished and only forgot the closing fence, or the opening one.
        tag, code, _ = fenced.pop()
        if code.strip() or tag:
            whole = _complete_code(code, language)
            fenced.append(_Block(tag, whole or code, closed=bool(whole)))
        else:
            text = text.rstrip().rstrip("`~")
    blocks = [
        code for tag, code, closed in fenced if closed and tag in _TAGS[language] and code.strip()
    ]
    if blocks and look_in(reply):
        raise NoCode("The reply is a look, and no more are allowed. Give the solution itself.")
    blocks = [block for block in blocks if not is_look(block)]
    cut_off = any(not block.closed for block in fenced) or reply.stop == "length"
    if cut_off and not any(map(is_solution, blocks)):
        raise NoCode(
            "The reply was cut off before its code block ended. Write shorter code"
            + (", or raise --max-tokens." if reply.stop == "length" else " and close the block.")
        )
    if not fenced and is_bare(text):
        return [text]
    if not blocks:
        raise NoCode(
            f"The reply held no {language.title()} code. Put it in one ```{language} block."
        )
    return blocks


def _complete_code(code: str, language: str) -> str:
    """The code of an unclosed block, without any prose after it. Empty if it stops midway."""
    code = code.rstrip().rstrip("`")
    for text in (code, _PROSE_AFTER_CODE.split(code)[0]):
        if language == "rust":
            if text.rstrip().endswith("}") and text.count("{") == text.count("}"):
                return text
        elif parse(_dedented(text)):
            return text
    return ""


def with_imports(code: str, imports: Mapping[str, str]) -> str:
    """Add the imports that the code uses but leaves out, so that it runs by itself.

    If the code redefines a class that the task provides, remove that definition: the checks use
    the task's class.
    """
    given = {name for name, line in imports.items() if line == GIVEN_CLASS}
    code = _without_statements(
        code, "class", lambda n: isinstance(n, ast.ClassDef) and n.name in given
    )
    tree = parse(code)
    if not tree:
        return code
    known = {**_USUAL_IMPORTS, **imports}
    missing = free_names(tree) - bound_names(tree) - set(vars(builtins)) - given
    lines = sorted({known[name] for name in missing if known.get(name)})
    if not lines or "from __future__" in code:
        return code
    return "\n".join([*lines, "", code])


def _blocks(text: str) -> Iterator[_Block]:
    """Each fenced block. A Markdown parser would miss some, such as one that opens in mid-line."""
    lines = iter(text.split("\n"))
    for line in lines:
        if not (opening := _TICKS.fullmatch(line) if "`" in line else _TILDES.search(line)):
            continue
        body, closed, margin = [], False, line[: len(line) - len(line.lstrip(" \t"))]
        for inner in lines:
            indent = len(inner) - len(inner.lstrip())
            if inner.strip().startswith(opening["fence"]) and indent <= len(margin) + 3:
                closed = True
                break
            body.append(inner.removeprefix(margin))
        yield _Block(opening["tag"].lower(), "\n".join(body), closed)


def _dedented(code: str) -> str:
    """Dedent only code that is indented, since `dedent` also alters blank lines in strings."""
    return textwrap.dedent(code) if re.match(r"([ \t]*\n)*[ \t]+\S", code) else code


def _is_bare_code(text: str, stub: str) -> bool:
    tree = parse(_dedented(text))
    if not tree:
        return bool(re.match(r"\s*(def|class|import|from) \w.*[(:\n]", text)) and "`" not in text
    is_body = bool(stub) and any(isinstance(node, ast.Return) for node in ast.walk(tree))
    return is_body or any(bound_names(node) for node in tree.body)


def _defines(code: str, targets: tuple[str, ...]) -> set[str]:
    if tree := parse(_dedented(code)):
        return bound_names(tree) & set(targets) if targets else bound_names(tree)
    return {name for name in targets if re.search(rf"(def|class) {name}\b|^{name} =", code, re.M)}


def _solution(blocks: list[str], targets: tuple[str, ...], stub: str) -> str:
    """The last block to define a target, with the definitions that it needs from other blocks."""
    defining = [b for b in blocks if _defines(b, targets) and not (stub and _is_function_body(b))]
    if not defining and stub and blocks[0].lstrip("\n").startswith((" ", "\t")):
        return f"{stub}\n{textwrap.indent(_dedented(blocks[0]), '    ')}"  # Only a body.
    chosen = [_dedented(defining[-1] if defining else blocks[0])]
    if len(blocks) == 1 or not (tree := parse(chosen[0])):
        return chosen[0]
    bound = bound_names(tree)
    wanted = (free_names(tree) | set(targets)) - bound
    for block in map(_dedented, reversed(blocks)):
        if (tree := parse(block)) and wanted & (binds := bound_names(tree)):
            chosen.append(block)
            bound |= binds
            wanted -= binds
            wanted |= free_names(tree) - bound
    return "\n\n".join(reversed(chosen))


def _is_function_body(block: str) -> bool:
    """Whether the block has a top-level `return`, which makes it the body of a function."""
    tree = parse(_dedented(block))
    return any(isinstance(node, ast.Return) for node in (tree.body if tree else ()))


def _without_asserts(code: str) -> str:
    """Remove checks that the model copied in. If one failed here, no real check would run."""
    return _without_statements(code, "assert", lambda node: isinstance(node, ast.Assert))


def _without_statements(code: str, keyword: str, unwanted: Callable[[ast.stmt], bool]) -> str:
    tree = parse(code) if keyword in code else None
    lines, body = code.split("\n"), tree.body if tree else []
    shared = {node.lineno for node in body if node.col_offset}  # Lines such as `a; b` are kept.
    for node in reversed(body):
        if unwanted(node) and not node.col_offset and node.end_lineno not in shared:
            first = [*getattr(node, "decorator_list", ()), node][0]
            del lines[first.lineno - 1 : node.end_lineno]
    return "\n".join(lines).lstrip("\n")
