"""Compares formulas by their structure. Nothing is evaluated or simplified.

`1 + 2x` matches `2*x + 1`. `(x + 1)^2` does not match `x^2 + 2x + 1`, because the question may
have been to turn one into the other.
"""

import ast
import itertools
import re
from collections.abc import Iterator

_LONGEST = 300
_FUNCTIONS = ("sqrt", "sin", "cos", "tan", "log", "ln", "exp")
_TOKEN = re.compile(rf"{'|'.join(_FUNCTIONS)}|pi|\d+(?:\.\d+)?|\*\*|[a-zθ]|[-+*/()]")


def is_formula(text: str) -> bool:
    """Dates, scores and names such as `3-1`, `N/A` and `Wi-Fi` have operators, but are not."""
    is_algebra = re.search(r"[-/]", text) and not re.search(r"[A-Z]|[a-z]{2}", text)
    has_letter = re.search(r"[a-zA-Zθ]", text)
    return bool(
        re.search(r"[\^*√π]|sqrt|(?<![a-z])pi\b", text)
        or (has_letter and ("+" in text or is_algebra))
    )


def read_formula(text: str) -> str | None:
    """The formula with its terms and factors in a standard order, or None if it is not one."""
    if len(text) > _LONGEST:
        return None
    text = text.lower().replace("^", "**").replace("√", " sqrt ").replace("π", " pi ")
    if _TOKEN.sub("", text).strip() or re.search(r"\d\s+\d", text):
        return None
    if re.search(r"[a-z]{3}|\bor\b", re.sub("|".join((*_FUNCTIONS, "pi")), " ", text)):
        return None
    text = re.sub(rf"({'|'.join(_FUNCTIONS)}) *(pi|[\d.]+|[a-zθ])", r"\1(\2)", text)
    source = ""
    for before, token in itertools.pairwise(["(", *_TOKEN.findall(text)]):
        ends_a_value = before == ")" or (before[0].isalnum() and before not in _FUNCTIONS)
        source += " * " if ends_a_value and (token == "(" or token[0].isalnum()) else " "
        source += token
    try:
        return _sum(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _sum(node: ast.expr) -> str:
    return "".join(sorted(_terms(node, negative=False)))


def _terms(node: ast.expr, negative: bool) -> Iterator[str]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield from _terms(node.left, negative)
        yield from _terms(node.right, negative != isinstance(node.op, ast.Sub))
        return
    factors = list(_factors(node, divides=False))
    sign = "-" if (factors.count("-") + negative) % 2 else "+"
    yield sign + "".join(sorted(factor for factor in factors if factor not in ("-", "*1")))


def _factors(node: ast.expr, divides: bool) -> Iterator[str]:
    """Each factor after its * or /, and a "-" for each minus sign."""
    operator = "/" if divides else "*"
    match node:
        case ast.BinOp(left, ast.Mult() | ast.Div() as op, right):
            yield from _factors(left, divides)
            yield from _factors(right, divides != isinstance(op, ast.Div))
        case ast.UnaryOp(sign, operand):
            yield from "-" * isinstance(sign, ast.USub)
            yield from _factors(operand, divides)
        case ast.BinOp(left, ast.Pow(), right):
            yield f"{operator}({_sum(left)})^({_sum(right)})"
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            yield f"{operator}({_sum(node)})"
        case ast.Call(ast.Name(name), [argument]):
            yield f"{operator}{name}({_sum(argument)})"
        case ast.Name() | ast.Constant():
            yield operator + ast.unparse(node).removesuffix(".0")
        case _:
            raise ValueError("not a formula")
