"""The facts that feedback adds to a crash."""

import pandas as pd
import pytest

from tests.support.scripts import fenced, solve

TOWNS = pd.DataFrame(
    {"Town": ["Ayr", "Ely", "Rye"], "people": ["5,350,380", "12", "n/a"], "area": [1.0, None, 3.0]}
)
FACTS = {
    "df['town']": "`df` has no column 'town'. The closest is 'Town'.",
    "df[['area', 'zip']]": "`df` has no column 'zip'. Its columns are ['Town', 'people', 'area'].",
    "df.Area": "The table has no column 'Area'. The closest is 'area'.",
    "df.area['Town']": "'Town' is a column of `df`, but not of what the failing line indexes.",
    "df.people.astype(float)": "numbers as text, with values such as '5,350,380', 'n/a'.",
    "df['Town'].mean()": "df['Town'] holds text, such as 'Ayr', 'Ely', 'Rye', and not numbers.",
    "df['area'].astype(int)": "df['area'] is missing in 1 of 3 rows.",
    "area.mean()": "area is a column, and not a variable. Write df['area'].",
    "df.astype(float)": "df['Town'] holds text",
    "towns.size": "These inputs are already loaded: df.",
    "import statistics\nstatistics.average(df.area)": "statistics has no `average`.",
    "import pandsa\ndf.size": "pandsa is not installed.",
    "import statistics\nstatistics.mean(df.area, kind='harmonic')": (
        "Do not pass `kind` to statistics.mean. The installed version takes data. "
        "There is also geometric_mean, harmonic_mean."
    ),
    "df.area.describe()": "The result must be one number",
    "df.area.sum()": "That answer is wrong.",
}


@pytest.fixture
def ask():
    def ask(*codes):
        options = {"strategy": "retry", "trials": len(codes), "expect": "5350392"}
        task = "How many people are in df?"
        return solve(*map(fenced, codes), task=task, variables={"df": TOWNS}, **options)[0]

    return ask


def test_each_common_crash_gets_the_fact_that_mends_it(ask):
    for trial, fact in zip(ask(*FACTS).trials, FACTS.values(), strict=True):
        assert fact in trial.verdict.feedback


def test_the_conversion_that_it_offers_works(ask):
    feedback = ask("df['people'].astype(int).sum()").trials[0].verdict.feedback
    conversion = feedback.partition("Convert it first: ")[2]
    assert ask(f"{conversion}\nint(df['people'].sum())").solved


@pytest.mark.parametrize(
    ("texts", "code", "value"),
    [
        (["00:00:30", "01:00:30"], "df['when'].mean()", 1830),
        (["2024-03-02", "2024-04-01"], "df['when'].dt.month.sum()", 7),
        (["01/04/2024", "25/03/2024"], "df['when'].dt.month.sum()", 7),
        (["4/1/2024", "3/25/2024"], "df['when'].dt.month.sum()", 7),
        (["01/04/2024", "02/03/2024"], "df['when'].dt.month.sum()", None),
        (["25/03/2024", "03/25/2024"], "df['when'].dt.month.sum()", None),
    ],
)
def test_times_get_a_conversion_that_works_unless_their_order_is_in_doubt(texts, code, value):
    def run(code):
        table = {"df": pd.DataFrame({"when": texts})}
        options = {"variables": table, "trials": 1, "expect": str(value or 0)}
        return solve(fenced(code), task="What does df add up to?", **options)[0]

    fact, _, advice = run(code).trials[0].verdict.feedback.partition(" To get ")
    assert "df['when'] holds text" in fact
    assert bool(advice) == bool(value)
    assert not advice or run(f"{advice.partition(': ')[2]}\n{code}").solved
