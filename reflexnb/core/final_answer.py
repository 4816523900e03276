r"""Finds the final answer in a reply: after "Answer:" or "the answer is", or in \boxed{}.

Every search here takes time in proportion to the length of the reply.
"""

import re

ANSWER_LINE = re.compile(
    r"^(?:[^\S\n]|[*#>_-])*+(?:(?:the|my) )?(?P<final>final |correct )?(?:answer|答案)"
    r"[ \t*_]*+(?:[:\uff1a]|(?<=\w)$|(?<=\*)$)(?:[*_]++(?=\s|\Z))?\s*+",
    re.IGNORECASE | re.MULTILINE,
)
_IN_A_SENTENCE = re.compile(
    r"\b(?:answer|correct (?:option|choice))[*_]{0,2}(?: is\b[*_]{0,2}:?|:)"
    r"(?:[*_]++(?=\s))?\s*+|\bFinish\[|^#### (?=[-$]?\d[\d,.]*+\Z)",
    re.IGNORECASE | re.MULTILINE,
)
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")

# These three match the words just before an answer, and are given only the last few of them.
_NEARBY = 60
_ONLY_SUPPOSED = re.compile(
    r"(?:\b(?:if|whether|unless|doubt|(?:[sS]ome|might|may|could) (?:say|think|argue))"
    r"|(?:\bnot|n['\u2019]t) (?:think|believe|say|sure|true|mean))"
    r"(?: that)? (?:\w+ ){0,2}\Z|\b(?:wrong|incorrect|previous|earlier|last) \Z",
    re.IGNORECASE,
)
_ONE_OF_SEVERAL = re.compile(
    r"\b(?:or|otherwise|alternatively|another|possible)\b,? (?:\w+ ){0,3}\Z", re.IGNORECASE
)
_BOX_IN_DOUBT = re.compile(r"(?:\b(?:or|not|either)|n['\u2019]t)[\s$\\(\[*]*\Z", re.IGNORECASE)

_SECOND_THOUGHTS = re.compile(
    r"(?:^|(?<=[.!?] ))[ \t*(]*+(?:or\b|alternatively|actually|correction|on second thought|oops"
    r"|sorry,? (?:I|it|that)\b|(?:that|this)(?: is|'s| was) (?:wrong|incorrect)|I made a mistake"
    r"|(?:no|but),? wait|wait\W{1,3}(?:no\b|actually|that|I made)|(?:but )?it (?:could|might|may) "
    r"(?:also )?be)",
    re.IGNORECASE | re.MULTILINE,
)
_SIGN_OFF = re.compile(
    r"(?:\n|(?<=[.!] ))[ \t*_(]*+(?:(?:I )?hope (?:this|that|it)\b|(?:please )?let me know"
    r"|feel free to|is there anything else|(?:happy|glad) to help)",
    re.IGNORECASE,
)


def final_answer(text: str) -> str:
    """The answer that a reply marks as final, or the whole reply if it marks none.

    A reply that offers several answers keeps them all, so that it matches none of them.
    """
    text = text.replace("\r\n", "\n").strip()
    found = _after_label(text) or _in_box(text) or _in_a_sentence(text)
    return _without_bold(text if found is None else found)


def _after_label(text: str) -> str | None:
    labels = list(ANSWER_LINE.finditer(text))
    if not labels:
        return None
    last, rest = labels[-1], text[labels[-1].end() :]
    if doubt := _SECOND_THOUGHTS.search(rest, 1):
        later = rest[doubt.start() :]
        is_alternative = re.match(r"\W*(?:or|alternatively)\b", later, re.IGNORECASE)
        return rest if is_alternative else _in_box(later) or _in_a_sentence(later) or rest
    answer = _without_sign_off(rest.split("\n\n")[0])
    if len(labels) > 1 and not last["final"]:
        before = text[labels[-2].end() : last.start()].split()
        if before and (before[-1].lower() == "or" or (len(before) == 1 and before[0] != answer)):
            return f"{' '.join(before).removesuffix(' or')} or {answer}"
    if not answer.strip():  # The asterisks in "Answer: **" would be the answer itself.
        return last[0].partition(":")[2].strip() or None
    return _in_box(rest) or answer


def _in_box(text: str) -> str | None:
    boxes = list(_BOX.finditer(text))
    if not boxes or (end := _closing_brace(text, boxes[-1].end())) is None:
        return None
    start, inside = boxes[-1].start(), text[boxes[-1].end() : end].strip()
    line_start = text.rfind("\n", 0, start) + 1
    before, after = text[line_start:start], text[end + 1 :]
    other = text[boxes[-2].end() : start] if len(boxes) > 1 else ""
    is_listed = re.search(r"\}[\s$\\()\[\],;]*+(?:and[\s$\\(\[]*)?\Z", other[-_NEARBY:])
    if _BOX_IN_DOUBT.search(text[:start][-_NEARBY:]) or (
        is_listed and not other.startswith(inside + "}")
    ):
        whole = text[min(line_start, boxes[-2].start() if other else start) :]
        return _BOX.sub("{", whole)
    if re.match(r"[\s$\\)\],(*]*+(?:or|is (?:wrong|not|incorrect))\b", after, re.IGNORECASE):
        return _BOX.sub("{", before + text[start:])
    if doubt := _SECOND_THOUGHTS.search(after, 1):
        return _in_a_sentence(after[doubt.start() :]) or inside + after
    unit = re.match(r"(?:\$|\\\))?( [^\W\d][\w/]*+)(?:\.|$)", after, re.MULTILINE)
    return inside + unit[1] if unit and inside[-1:].isdigit() else inside


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in re.compile(r"\\.|[{}]").finditer(text, start):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return brace.start()
    return None


def _in_a_sentence(text: str) -> str | None:
    marks = list(_IN_A_SENTENCE.finditer(text))
    for mark in reversed(marks):
        before = text[max(0, mark.start() - _NEARBY) : mark.start()]
        if _ONLY_SUPPOSED.search(before):
            continue
        rest = text[mark.end() :]
        line = rest.split("\n")[0]
        if mark[0].endswith("["):
            return line.rpartition("]")[0] or line
        if _ONE_OF_SEVERAL.search(before) and (len(marks) > 1 or "or " in before.lower()):
            return text
        if _SECOND_THOUGHTS.search(rest, 1):
            return rest
        starts_a_line = "\n" in mark[0]
        return _without_sign_off(rest.split("\n\n")[0] if starts_a_line else line)
    return None


def _without_sign_off(text: str) -> str:
    found = _SIGN_OFF.search(text)
    return text[: found.start()] if found else text


def _without_bold(text: str) -> str:
    """Remove bold marks around the answer, or the half that "**Answer: 42**" leaves behind."""
    text = text.strip()
    found = re.fullmatch(r"(?:\*\*)?+([^*]++)\*\*(\.?)", text)
    return found[1].strip() + found[2] if found else text
