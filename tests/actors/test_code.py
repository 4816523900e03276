import pytest

from reflexnb.actors.code import ASKS_FOR_CODE
from tests.support.scripts import solve


@pytest.mark.parametrize(
    ("prose", "is_a_value"),
    [
        ("Compute `out`, the mean of {xs}.", True),
        ("Compute `out`, the mean of {xs} for each passenger class.", True),
        ("Compute `out` from {xs}, as a function of age.", True),
        ("Compute `out`, a function of age, from {xs}.", True),
        ("Create `out`, a table of {xs} by class.", True),
        ("Create a class column `out` for {xs}.", True),
        ("Classify {xs} into `out`, with a functional classifier.", True),
        ("Write a small function `out` that sorts lists like {xs}.", False),
        ("Build `out`, a function that sorts lists like {xs}.", False),
        ("Make the function `out` sort lists like {xs}.", False),
        ("Make a class called `out` for lists like {xs}.", False),
    ],
)
def test_the_model_is_asked_for_a_value_unless_the_task_asks_for_code(prose, is_a_value):
    _, [prompt] = solve(
        "out = 1", task=f"{prose}\nassert out", variables={"xs": [1]}, sandbox="off"
    )
    assert ("Assign out: a value, not a function." in prompt) is is_a_value


@pytest.mark.parametrize(
    ("prose", "noun"),
    [
        ("Write a function that adds two numbers.", "function"),
        ("Write me a fast, pure Python function to sort.", "function"),
        ("Implement an LRU cache class.", "class"),
        ("Define a class for a bank account.", "class"),
        ("Write a function of two arguments.", "function"),
        ("Create a table of survival by class.", None),
        ("Create a class distribution plot.", None),
        ("Write down fare as a function of age.", None),
        ("Write a note to my class.", None),
        ("Create a first-class ticket.", None),
        ("Create a class-wise summary.", None),
    ],
)
def test_a_request_for_code_is_told_from_prose_with_the_same_words(prose, noun):
    found = ASKS_FOR_CODE.search(prose)
    assert (found and found[2]) == noun
