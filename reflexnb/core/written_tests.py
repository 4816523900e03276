"""A person's edits to the tests that the model wrote."""

from collections.abc import Iterable, Mapping

from reflexnb.core.memory import new_id
from reflexnb.core.records import WrittenTest

_PREFIX = "test-"  # Tests and reflections share one table of drafts; this tells them apart.


def new_test_id() -> str:
    return _PREFIX + new_id()


def is_test_id(id_: str) -> bool:
    return id_.startswith(_PREFIX)


def edited_tests(
    tests: Iterable[WrittenTest], drafts: Mapping[str, str]
) -> tuple[WrittenTest, ...]:
    """Apply drafts to the tests. A blank draft deletes its test, and an unknown id adds one."""
    by_id = {test.id: test for test in tests}
    for id_, text in drafts.items():
        if is_test_id(id_) and (id_ not in by_id or by_id[id_].source != text.strip()):
            by_id[id_] = WrittenTest(id=id_, source=text.strip(), author="person")
    return tuple(test for test in by_id.values() if test.source)
