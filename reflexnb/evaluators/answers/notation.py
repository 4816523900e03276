"""Rewrites LaTeX and typeset characters as plain text, so that one answer has one spelling."""

import re
import unicodedata

_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ]+")
_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
        **dict.fromkeys("\u2018\u2019\u2032", "'"),
        **dict.fromkeys("\u201c\u201d\u201e«»「」『』《》", '"'),
        **dict.fromkeys("\u200b\u200e\u200f\ufeff\ufe0f", ""),
        **dict.fromkeys("\u00d7\u22c5", "*"),
        **dict.fromkeys("\u2044÷", "/"),
        **dict.fromkeys("。।\u06d4\u066b", "."),
        **dict.fromkeys("、،", ","),
        "≤": "<=",
        "≥": ">=",
        "≠": "!=",
        "\u066a": "%",
    }
)
_COMMANDS = {
    **dict.fromkeys(("left", "right", "displaystyle", "!", ","), ""),
    **dict.fromkeys((" ", ";", ":", "quad"), " "),
    **dict.fromkeys(("times", "cdot"), "*"),
    **dict.fromkeys(("le", "leq"), "<="),
    **dict.fromkeys(("ge", "geq"), ">="),
    **dict.fromkeys(("ne", "neq"), "!="),
    **{name: f" {name} " for name in ("sin", "cos", "tan", "log", "ln", "exp")},
    **{sign: sign for sign in "%$&#{}"},
    "pi": "π",
    "infty": "∞",
    "pm": "±",
    "div": "/",
    "circ": "°",
    "degree": "°",
    "approx": "≈",
    "sqrt": "√",
    "theta": "θ",
    "mu": "μ",
    "cup": "\u222a",
    "cap": "∩",
}
_WRAPPER = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it)|mbox|boxed) ?\{([^{}]*+)\}")
_ARGUMENT = r" ?(\{[^{}]*+\}|\w)"
_FRACTION = re.compile(rf"\\[dt]?frac{_ARGUMENT}{_ARGUMENT}")
_GROUP = re.compile(r"(\\sqrt|[√^]) ?\{([^{}]*+)\}")
_DEEPEST = 6


def plain(text: str) -> str:
    r"""For example, `$\frac{1}{2}$` and `½` both become `1/2`."""
    # NFKC alone would turn 10² into 102, and 1½ into 11/2.
    text = _SUPERSCRIPTS.sub(lambda found: "^" + found[0], text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)", ",", text)
    text = re.sub(r"º(?=[CF]\b)", "°", text)
    text = unicodedata.normalize("NFKC", text).translate(_CHARACTERS).strip()
    text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)
    if maths := re.fullmatch(r"\$\$?([^$]++)\$\$?|\\[(\[](.+)\\[)\]]", text, re.DOTALL):
        text = maths[1] or maths[2]
    return _without_latex(text).strip() if "\\" in text or "{" in text else text.strip()


def _without_latex(text: str) -> str:
    text = re.sub(r"\^(?:\\circ|\{\\circ\})", "°", text).replace("{,}", ",")
    for _ in range(_DEEPEST):  # Each pass rewrites the innermost braces.
        text = _WRAPPER.sub(r"\1", text)
        text = _GROUP.sub(lambda found: f"{found[1]}{_grouped(found[2])}", text)
        text = _FRACTION.sub(_fraction, text)
    return re.sub(r"\\([a-zA-Z]+|.)", lambda found: _COMMANDS.get(found[1], found[0]), text)


def _fraction(found: re.Match[str]) -> str:
    above, below = (_grouped(part.strip("{}")) for part in found.groups())
    text, start, end = found.string, found.start(), found.end()
    before, after = text[start - 1 : start], text[end : end + 1]
    if before in ("^", "/") or after == "^":
        return f"({above}/{below})"
    return f"{' ' * before.isdigit()}{above}/{below}{' ' * after.isdigit()}"


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"-?[\d.]+|\w", text) else f"({text})"
