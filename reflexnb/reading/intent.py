"""What a request about data asks for besides an answer: a figure, a change, or new variables.

These are guesses from English words. `--actor code` and `--actor direct` overrule them.
"""

import re
from collections.abc import Collection

_CLAUSE = r"(?:\A|[.!?,]\s+|\n|\b(?:and|then|please|you)\s+)[\s*-]*"
_SHOWS = rf"{_CLAUSE}(?:draw|make|create|show|give|produce|generate)\b[^.?!\n]{{0,30}}?\b"
_KIND_OF_FIGURE = (
    r"(?:histograms?|heat ?maps?"
    r"|(?:scatter|box|bar|line|violin|pair|density|pie) ?(?:plot|chart|graph)s?)\b"
)
_DRAWS = re.compile(
    rf"{_CLAUSE}plot\s+(?!(?:a|the) (?:route|course|path|story|novel)\b"
    rf"|of\b|summary\b|twist)|(?:{_SHOWS}|\A\W*(?:an? )?){_KIND_OF_FIGURE}",
    re.IGNORECASE,
)
_DRAWS_DATA = re.compile(
    rf"{_CLAUSE}(?:chart|graph|plot|visuali[sz]e)\s"
    rf"|{_SHOWS}(?<!per )(?<!each )(?<!by )(?<!of )(?:plot|chart|graph|a figure)s?\b",
    re.IGNORECASE,
)
_CHANGES = re.compile(
    r"\A\W*(?:please |(?:can|could) you )?(?:in \S+,? )?"
    r"(?:append|insert|remove|delete|impute|rename|replace|update|cast|clean|deduplicate"
    r"|fix|repair|edit|rewrite|refactor|(?:create|make) (?:an? |new )*column"
    # These words also begin questions, as in "Change in price by month".
    r"|add(?! up)|drop(?! in\b)|fill(?! rate)|correct(?= the\b)|set(?! of)"
    r"|change(?! (?:in|from|over|between)\b)"
    r"|convert(?!.*\b(?:in)?to (?:an? )?(?:dict|json|list|array|numpy|markdown|csv|html|latex)))\b",
    re.IGNORECASE,
)
_ASKS_FOR_AN_ANSWER = re.compile(
    r"\?\s*\S|\A(?!\W*(?:can|could) you)[^?]*\?|(?:[.,;]|\band|\bthen)\s+(?:what|which|how"
    r"|calculate|compute|find|report|count|give|show|list|tell|return|determine|plot|print|save"
    r"|sum|take)\b|\A\W*(?:what|which|who|how|show|list|find|give|get|select|count|top)\b",
    re.IGNORECASE,
)
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:summari[sz]e|summary(?! (?:stat|table))|explain|interpret|suggest|why"
    r"|in (?:plain )?words|(?:a|one|two|three|few) (?:sentence|paragraph)s?|tell me about)\b"
    r"|\A\W*describe\b"
    r"|\b(?:write|draft) (?:\w+ ){0,3}(?:email|report|caption|description|note|poem|story)\b",
    re.IGNORECASE,
)
_ASKS_FOR_SQL = re.compile(r"\b(?:write|give|draft)\b[^.\n]{0,30}\b(?:SQL|query)\b", re.IGNORECASE)
_NAME = r"[^\W\d]\w*"
_MAKES = re.compile(
    r"\b(?:(?P<verb>create|build|make|compute|calculate|derive|train|fit|define)"
    r"|into|as|called|named|call it|(?:store|save|put|keep)\b[^.\n]*?\bin)"
    r" (?:(?:an?|the|new|variable|table|dataframe|model|list) )*"
    rf"(?P<names>`?{_NAME}`?(?:(?:,| and|, and) `{_NAME}`)*)(?![\w(`]|\.\w)",
    re.IGNORECASE,
)
_COLUMN = re.compile(r"\b(?:column|feature|field|label|group|categor)\w*\W+(?:\w+\W+){0,2}\Z", re.I)


def asks_for_figure(prose: str, has_data: bool) -> bool:
    if has_data:
        return bool(_DRAWS.search(prose) or _DRAWS_DATA.search(prose))
    is_about_plotting = re.match(r"\W*(?:how|what|when|which|should)\b", prose, re.IGNORECASE)
    return bool(_DRAWS.search(prose)) and not (asks_for_words(prose) or is_about_plotting)


def asks_for_change(prose: str) -> bool:
    """As in "Drop the duplicates", but not "Drop the duplicates, and count the rows"."""
    return bool(_CHANGES.match(prose)) and not asks_for_answer(prose)


def asks_for_answer(prose: str) -> bool:
    return bool(_ASKS_FOR_AN_ANSWER.search(prose))


def asks_for_words(prose: str) -> bool:
    """True for "Summarise df", but "Summarise the fares by class" asks for a table."""
    is_grouped = re.search(r"\b(?:by|per|for each|compute|calculate)\b", prose, re.IGNORECASE)
    counts_sentences = re.search(r"\b(?:words|sentences?|paragraphs?)\b", prose)
    return bool(_ASKS_FOR_WORDS.search(prose) and (counts_sentences or not is_grouped))


def asks_for_sql(prose: str) -> bool:
    """Whether the answer is the text of a query, and not its rows."""
    return bool(_ASKS_FOR_SQL.search(prose))


def python_file_in(prose: str) -> str:
    found = re.search(r"[\w./-]+\.py\b", prose)
    return found[0] if found else ""


def is_about_a_table(prose: str) -> bool:
    """As in "Add a column for age". After a colon, the thing to change may have been pasted in."""
    part = r"(?:column|(?:the|all|any|duplicate|empty) (?:\w+ )?rows|data ?frame)"
    return ":" not in prose and bool(re.search(rf"\b{part}", prose, re.IGNORECASE))


def names_to_make(
    prose: str, existing: Collection[str], columns: Collection[str] = ()
) -> list[str]:
    """`clean` in "Make `clean` from df", and `df` in "Load sales.csv into df".

    A name without backticks counts only if no English word looks like it. After "into" or "as",
    a name that exists is left out, since "Merge it into `df`" names an input.
    """
    names = []
    for found in _MAKES.finditer(prose):
        before = prose[max(0, found.start() - 200) : found.start("names")]
        is_column = _COLUMN.search(before[-50:]) or re.match(
            r" (?:column|feature)", prose[found.end() :]
        )
        loads = re.search(r"\b(?:load|read)\b[^\n]*\Z", before, re.IGNORECASE)
        for word in () if is_column else re.findall(rf"`{_NAME}`|\A{_NAME}", found["names"]):
            name = word.strip("`")
            may_be_bare = not found["verb"] and "?" not in prose
            is_name = word != name or (may_be_bare and ("_" in name or name.startswith("df")))
            if is_name and name not in columns and (found["verb"] or loads or name not in existing):
                names.append(name)
    return list(dict.fromkeys(names))
