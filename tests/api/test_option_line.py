import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb import ReflexionError
from reflexnb.api.option_line import parse_line
from reflexnb.api.options import checked


def test_values_arrive_exactly_as_typed():
    line = r"""local --remember="don't drop rows" --allow-read "C:\Users\Zoë K\a.csv" --pause"""
    assert parse_line(line + r" --remember 'strip $price {x}' --allow-read C:\d\ # why") == (
        ["local"],
        {
            "remember": ["don't drop rows", "strip $price {x}"],
            "allow_read": [r"C:\Users\Zoë K\a.csv", "C:\\d\\"],
            "pause": True,
        },
    )


def test_text_becomes_values():
    options = checked(parse_line("--trials=2 --max-cost $0.5 --price 2,10 --target a,b")[1])
    assert (options.trials, options.max_cost, options.target) == (2, 0.5, ("a", "b"))
    assert (options.price.input, options.price.output) == (2, 10)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('--remember "open', "never closed"),
        ("--trails 3", "Did you mean --trials?"),
        ("--tri 3", "Did you mean --trials?"),
        ("-pause", "Did you mean --pause?"),
        ("--max_cost 1", "Did you mean --max-cost?"),
        ("--trials", "needs a value"),
        ("--trials --pause", "needs a value"),
        ("--trials -1", "1 or more"),
        ("--pause=no", "takes no value"),
        ("--trials 1 --trials 2", "twice"),
        ("--price 2", "two prices"),
        ("--out 3x", "variable's name"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_fix(line, message):
    with pytest.raises(ReflexionError) as caught:
        checked(parse_line(line)[1])
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@given(st.text(st.characters(exclude_characters='"')), st.text(" -=\"'atrils", max_size=20))
def test_any_quoted_text_survives_and_any_line_is_read_or_refused(text, noise):
    assert parse_line(f'--remember "{text}"')[1] == {"remember": [text]}
    with contextlib.suppress(ReflexionError):
        checked(parse_line(noise)[1])
