"""A three-way merge of memories, for when two writers changed one memory file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reflexnb.core.records import Reflection
from reflexnb.journal.memory_markdown import id_for


def merged(
    base: Sequence[Reflection], mine: Sequence[Reflection], theirs: Sequence[Reflection]
) -> list[Reflection]:
    """Apply the changes that both sides made to `base`. Entries are matched by id."""
    before, my, their = ({entry.id: entry for entry in side} for side in (base, mine, theirs))
    kept = [id_ for id_ in before if id_ in my]
    i_reordered = list(my)[: len(kept)] != kept
    order = dict.fromkeys([*my, *their] if i_reordered else [*their, *my])
    my_texts = {entry.text for entry in mine}
    return [
        entry
        for id_ in order
        for entry in _versions(before.get(id_), my.get(id_), their.get(id_))
        if entry.id in my or entry.text not in my_texts  # Both sides may have added one text.
    ]


def _versions(
    before: Reflection | None, mine: Reflection | None, theirs: Reflection | None
) -> Iterator[Reflection]:
    """What becomes of one entry. An edit outweighs a deletion, and two edits are both kept."""
    if mine and theirs and mine.text != theirs.text:
        if not before or before.text != mine.text:
            yield mine
            if not before or before.text != theirs.text:
                yield replace(theirs, id=id_for(theirs.id + theirs.text))
        else:
            yield theirs
    elif mine == before:
        yield from filter(None, [theirs])
    elif theirs == before:
        yield from filter(None, [mine])
    else:
        yield from filter(None, [mine or theirs])
