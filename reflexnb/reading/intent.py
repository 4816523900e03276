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
    rf"{_CLAUSE}(?:plot|visuali[sz]e)\s+(?!(?:a|the) (?:route|course|path|story|novel)\b"
    rf"|of\b|summary\b|twist)|(?:{_SHOWS}|\A\W*(?:an? )?){_KIND_OF_FIGURE}",
    re.IGNORECASE,
)
_DRAWS_DATA = re.compile(
    rf"{_CLAUSE}(?:chart|graph|plot)\s|{_SHOWS}(?:plot|chart|graph|a figure)s?\b", re.IGNORECASE
)
_CHANGES = re.compile(
    r"\A\W*(?:please |(?:can|could) you )?(?:in \S+,? )?(?:add(?! up)|append|insert|drop|remove"
    r"|delete|fill|impute|rename|replace|update|cast|clean|fix|correct|repair|edit|rewrite|refactor"
    r"|convert(?!.*\b(?:in)?to (?:an? )?(?:dict|json|list|array|numpy|markdown|csv|html|latex))"
    r"|change|set(?! of)|deduplicate|(?:create|make) (?:an? |new )*column)\b",
    re.IGNORECASE,
)
_ASKS_FOR_AN_ANSWER = re.compile(
    r"\?\s*\S|\A(?!\W*(?:can|could) you)[^?]*\?|(?:[.,;]|\band|\bthen)\s+(?:what|which|how"
    r"|calculate|compute|find|report|count|give|show|list|tell|return|determine|plot|print|save)\b",
    re.IGNORECASE,
)
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:summari[sz]e|summary(?! stat)|explain|interpret|suggest|why|in (?:plain )?words"
    r"|(?:a|one|two|three|few) (?:sentence|paragraph)s?|tell me about)\b|\A\W*describe\b"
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
    return bool(_DRAWS.search(prose)) and not asks_for_words(prose)


def asks_for_change(prose: str) -> bool:
    """As in "Drop the duplicates", but not "Drop the duplicates, and count the rows"."""
    return bool(_CHANGES.match(prose)) and not _ASKS_FOR_AN_ANSWER.search(prose)


def asks_for_words(prose: str) -> bool:
    return bool(_ASKS_FOR_WORDS.search(prose))


def asks_for_sql(prose: str) -> bool:
    """Whether the answer is the text of a query, and not its rows."""
    return bool(_ASKS_FOR_SQL.search(prose))


def source_file_in(prose: str) -> str:
    found = re.search(r"[\w./-]+\.(?:py|js|ts|rs|sql|toml|ya?ml)\b(?<!\b[Nn]ode\.js)", prose)
    return found[0] if found else ""


def is_about_a_table(prose: str) -> bool:
    return bool(re.search(r"\A[^:\n]*\b(?:columns?|rows?|data ?frame)\b[^:]*\Z", prose, re.I))


def names_to_make(prose: str, existing: Collection[str]) -> list[str]:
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
            is_name = word != name or (not found["verb"] and ("_" in name or name.startswith("df")))
            if is_name and (found["verb"] or loads or name not in existing):
                names.append(name)
    return list(dict.fromkeys(names))
