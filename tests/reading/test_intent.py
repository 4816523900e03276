import pytest

from reflexnb.reading import intent


@pytest.mark.parametrize(
    ("prose", "has_data", "is_figure"),
    [
        ("Plot this", False, True),
        ("histogram of age in df", True, True),
        ("Group df by class and draw a bar chart.", True, True),
        ("Visualise survival in df", True, True),
        ("Give the mean yield per plot in df", True, False),
        ("How do you plot a histogram in R?", False, False),
        ("Visualize success and give me a pep talk", False, False),
        ("Summarise the plot of Hamlet", False, False),
    ],
)
def test_figures(prose, has_data, is_figure):
    assert intent.asks_for_figure(prose, has_data) == is_figure


@pytest.mark.parametrize(
    ("prose", "is_change"),
    [
        ("Drop the duplicates in df", True),
        ("Can you add a column for age?", True),
        ("Drop the nulls in df and sum the fares.", False),
        ("Change in mean fare from class 1 to class 3 in df", False),
        ("Drop in sales by month in df", False),
        ("Correct answers per student in df", False),
        ("Convert df to a dict", False),
    ],
)
def test_changes(prose, is_change):
    assert intent.asks_for_change(prose) == is_change


def test_words_that_only_look_like_a_table_or_a_file():
    assert not intent.is_about_a_table("Add 3 rows of 4 apples")
    assert not intent.python_file_in("Rewrite this slogan for Vue.js fans")


@pytest.mark.parametrize(
    ("prose", "names"),
    [
        ("Load sales.csv into df", ["df"]),
        ("Make `X` and `y` from df", ["X", "y"]),
        ("Group df by month, and store it in `monthly`.", ["monthly"]),
        ("Merge other into `df`", []),
        ("Create a column `cents` in df", []),
        ("Compute `fare` per class in df", []),
        ("How many rows in df are classified as high_risk?", []),
    ],
)
def test_names_to_make(prose, names):
    assert intent.names_to_make(prose, existing={"df"}, columns={"fare"}) == names
