import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflexnb import ReflexionError
from reflexnb.reading.option_line import parse_arguments, parse_line
from reflexnb.reading.options import FLAG, OPTIONS, checked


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


FLAGS = sorted(option.flag for option in OPTIONS.values())
SPACES = st.sampled_from([" ", "  ", "\t", "\xa0"])


@st.composite
def typed_options(draw):
    """A line, and what it says."""
    words, meant = [], {}
    for name in draw(st.lists(st.sampled_from(sorted(OPTIONS)), max_size=5)):
        option = OPTIONS[name]
        if option.value_type is FLAG:
            words.append(option.flag)
            meant[name] = True
        elif option.value_type.repeatable or name not in meant:
            opening, closing = draw(st.sampled_from(['""', "''", "“”", ("", "")]))
            text = st.text(st.sampled_from("\"'\\$#{}=-, a") | st.characters()).filter(
                lambda text, closing=closing: not re.search(rf"{closing}\s", text)
            )
            value = draw(text if opening else st.from_regex(r"[\w$\\{/]\S{0,6}", fullmatch=True))
            words.append(option.flag + draw(SPACES | st.just("=")) + opening + value + closing)
            values = value.split(",") if name in ("target", "tools") else [value]
            meant[name] = meant.get(name, []) + values if option.value_type.repeatable else value
    comment = draw(st.sampled_from(["", " # --trials 'x"]))
    return draw(SPACES).join(words) + comment, meant


@given(typed_options())
def test_any_options_are_read_as_they_were_typed(typed):
    line, meant = typed
    assert parse_line(line) == ([], meant)


@given(st.lists(st.text(), max_size=3))
def test_any_argument_from_a_shell_is_taken_whole(texts):
    typed = parse_arguments(f"--remember={text}" for text in texts)[1]
    assert typed.get("remember", []) == texts


ODD_VALUES = ["=", '"', "-1", "1e999", "nan", "9" * 5000, "²", "a,b", ",", "#", "—x", "\0"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FLAGS) | st.sampled_from(ODD_VALUES) | st.text(max_size=4)), SPACES)
def test_any_line_is_refused_or_keeps_every_option_that_it_names(words, space):
    with contextlib.suppress(ReflexionError):
        typed = parse_line(space.join(words))[1]
        checked(typed)
        if not re.search("[#\"'“]", "".join(words)):
            assert {OPTIONS[name].flag for name in typed} >= set(words) & set(FLAGS)
