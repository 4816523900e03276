import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb import Memory, ReflexionError
from reflexnb.core.memory import write
from reflexnb.core.records import Reflection


def models(text):
    return Reflection(id=text, text=text, author="model", trial=1)


def test_the_window_slides_over_unpinned_reflections_only():
    memory = Memory(["mine"], size=2)
    memory.extend(map(models, "abc"))
    assert memory == ["mine", "b", "c"]
    assert [str(entry) for entry in memory.history] == ["mine", "a", "b", "c"]


def test_an_edit_keeps_the_id_pins_and_changes_the_author():
    memory = Memory([models("a")], size=1)
    memory[0] = "better"
    memory.extend(map(models, "bc"))
    assert memory == ["better", "c"]
    assert (memory[0].id, memory[0].author, memory[0].pinned) == ("a", "person", True)
    assert [entry.text for entry in memory.history if entry.id == "a"] == ["a", "better"]


def test_pinning_keeps_and_unpinning_lets_go():
    memory = Memory([models("a")], size=1)
    memory.pin(0)
    memory.append(models("b"))
    assert memory == ["a", "b"]
    assert memory[0].author == "model"
    memory.pin(0, False)
    assert memory == ["b"]


def test_it_behaves_as_a_list_of_strings():
    memory = Memory(["a", "b", "c"])
    memory.remove("b")
    memory.insert(0, "z")
    memory.reverse()
    memory += ["y"]
    assert memory == ["c", "a", "z", "y"]
    assert "a" in memory
    assert str(memory.pop()) == "y"
    memory[:] = "only"
    assert memory == ["only"]


def test_typing_in_a_reflection_that_has_slid_out_brings_it_back():
    memory = Memory([models("a"), models("b")], size=1)
    write(memory, "a", "edited")
    assert memory == ["b", "edited"]
    assert memory[1].trial == 1


def test_it_refuses_what_is_not_text_and_loses_nothing():
    memory = Memory(["a"])
    with pytest.raises(ReflexionError, match="Pass a string"):
        memory.extend(["b", 3])
    assert memory == ["a"]


@given(st.lists(st.booleans()), st.integers(0, 4))
def test_a_persons_reflections_always_stay(by_person, size):
    memory = Memory(size=size)
    for n, mine in enumerate(by_person):
        memory.append(str(n) if mine else models(str(n)))
    assert sum(entry.pinned for entry in memory) == sum(by_person)
    assert len(memory) == sum(by_person) + min(size, by_person.count(False))
    assert len(memory.history) == len(by_person)
