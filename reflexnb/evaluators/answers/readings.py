"""Peels a reply down to its answer, one layer at a time."""

import re
from collections.abc import Iterator

from reflexnb.core.final_answer import final_answer
from reflexnb.core.prompts import without_thinking

_MOST_LAYERS = 8
_WRAPPED = re.compile(
    r"```(?:\w*+\n)?(.+?)\n?```|\*\*(.+)\*\*|\*([^*]+)\*|`([^`]+)`|\"([^\"]+)\"|'([^']+)'"
    r"|\u201c([^\u201c]+)\u201d|(?!__[a-z_]+__)__?([^_]+)__?|<answer>(.+)</answer>"
    r"|\[(\w[\w .]*)\]|\((\w[\w .]*)\)|<(\w[\w .]*)>",
    re.DOTALL,
)
_EXPLANATION = re.compile(
    r"(?<=[.!]) (?=(?:This|That|It|I|We|The|There|Because|Since|So|Here|You|Explanation|Note)\b)"
    r"|(?<=[.!]) (?=[A-Z][^.!?\n]{0,80}!)|(?<=\S)(?:,? \(?because|, since|, as) "
    r"|\n(?=[^\w\n]{0,4}(?:[A-Z][^\n]{0,400}[!?]|[A-Z]\S{0,30} \S{1,30} [^\n]{1,400}[.:]"
    r"|Explanation|Reason|Note|Thank|Cheers|Regards|Best,|Best regards|Good luck))"
    r"|(?<=\d) (?=\([\d. ]++[*+/\u00d7÷][-*+/\u00d7÷=\d. ]++\))"
)
_DOUBT = re.compile(
    r"(?:\A|[.,(\n] ?)or\b|\bor (?:\d|\(?[A-Z]\b)|\n2[.)] |\b(?:maybe|perhaps|possibly"
    r"|alternatively|actually|instead|wrong|incorrect|mistake|either|(?:might|could|may) (?:also )?"
    r"be|also (?:possible|correct|right|valid|works)|I meant?|kidding)\b"
    r"|\bit(?: is|'s) (?:\d|(?-i:\(?[A-Z]\b))",
    re.IGNORECASE,
)
_ENDS_IN_BOLD = re.compile(r"([^*]*+)\*\*([^*\n]++)\*\*((?: [^\W\d]++)?)[.!]?")
_QUALIFIED = re.compile(
    r"\b(?:not|never|or|nor|and|but|either|than|least|most|over|under|between|except|if|unlike"
    r"|before|after|minus|negative)\b|n['\u2019]t|-\Z",
    re.IGNORECASE,
)


def readings(reply: str) -> list[str]:
    """The reply, then ever shorter texts that say the same. The last is the answer at its barest.

    All of them are compared, because a layer may belong to the answer: the expected one may itself
    end in a full stop, or be an asterisk.
    """
    found = [without_thinking(reply).strip()]
    for _ in range(_MOST_LAYERS):
        inner = (text.strip() for text in _peeled(found[-1]))
        if not (shorter := next((text for text in inner if text and text != found[-1]), "")):
            break
        found.append(shorter)
    return found


def _peeled(text: str) -> Iterator[str]:
    """Each way to take one layer off the text. The first that changes it is used."""
    yield final_answer(text)
    if (cut := _EXPLANATION.search(text)) and not _DOUBT.search(text[cut.end() :]):
        yield text[: cut.start()]
    if wrapped := _WRAPPED.fullmatch(text):
        inside = "".join(wrapped.groups(""))
        if "**" not in inside or text[0] != "*":  # "**a** or **b**" is not one bold text.
            yield inside
    if re.search(r"[^.][.。]\Z|[\w%][*\"]*[!,]\Z", text[-8:]):
        yield text[:-1]
    if bold := _ENDS_IN_BOLD.fullmatch(text):
        sentence = re.split(r"[.!?:]\s|\n", bold[1])[-1]
        if not (_QUALIFIED.search(sentence) or _DOUBT.search(sentence)):
            yield bold[2] + bold[3]
