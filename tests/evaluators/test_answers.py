"""Finding the final answer in a reply, and comparing it with the expected one."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reflexnb
from reflexnb import ScriptedModel
from reflexnb.core.secrets import Secrets
from reflexnb.evaluators.answers.published import HotpotAnswer
from reflexnb.evaluators.expected import Expected, matches
from reflexnb.experiments.keys import released_task_keys, task_keys
from reflexnb.experiments.tasks.case import Case
from reflexnb.reading.task import read_task
from tests.support.scripts import rows, solve

# Each expected answer, with replies that are right and replies that are wrong.
ANSWERS = {
    # Numbers
    "42": (
        ["42.", "42!", "+42", "42.0", "**42**", "`42`", "$42$", "x = 42", "6 * 7 = 42", "forty-two",
         "\uff14\uff12", "٤٢", "4.2e1", "42 apples", "42个", "about 42", '"42"', "42 km/h", "42nd"],
        ["-42", "4.2", "420", "42 or 43", "42, 43", "42-43", "42 to 50", "not 42", "42 or more",
         "> 42", "x >= 42", "x != 42", "42 is wrong", "6*7", "42x", "42π", "42^2", "42²", "4²",
         "42 million", "42k", "42M", "42万", "42 thirds", "42 and a half", "42+", "42 BC", "4 2",
         "at least 42", "42 ± 3", "42 (or 43)", "42/0", "", "x = 41, y = 42", "42 + x", "42:1"],
    ),
    "1,000": (
        ["1000", "1\u202f000", r"1{,}000", "1e3", "$1,000.00",
         "10^3 = 1000", "1 thousand", r"1 \times 10^{3}"],
        ["1.000", "1,00", "100", "1, 000"],
    ),
    "-5": (["\N{MINUS SIGN}5", "\N{EN DASH}5", "-$5", "$-5", "negative five"], ["5", "--5", "±5"]),
    "0.5": (
        [r"\frac{1}{2}", r"$\dfrac12$", "1/2", "½", ".5", "0.50", "50%", r"\boxed{\frac{1}{2}}"],
        ["5", "0.55", r"-\frac{1}{2}", r"1\frac{1}{2}", "1½", "0,5 or 1", r"\frac{1}{2}x", "50"],
    ),
    r"\frac{3}{2}": (["1.5", "1 1/2", "1½", r"1\frac{1}{2}"], ["2/3", "11/2", "32"]),
    "1/3": (["0.3333333333333333", "2/6"], ["0.33", "13"]),
    "0.3": (["0.30000000000000004"], ["0.3000001"]),
    "100000000000000000000": (["1e20"], ["100000000000000000001"]),
    "50%": (["50", "50 %", "50 percent", "0.5", r"50\%"], ["5%", "$50", "50 kg", "0.5%"]),
    "$18": (["18", "18 dollars", "$18.00", r"\$18", "$18 per day"], ["€18", "18 cents", "$1.8"]),
    "007": (["007.", "Answer: 007"], ["7", "0.07", "-007"]),
    "2.5 million": (["2,500,000"], ["2.5", "25 million", "2.5 billion"]),
    # Units
    "-8 °C": (
        ["-8°C", "\N{MINUS SIGN}8 ℃", "-8 degrees Celsius", r"-8^\circ\text{C}", "-8.0 °c"],
        ["8 °C", "-8 °F", "-8 K", "-80 °C", "-8"],
    ),
    "2.5 kg": (["2.5kg", "2.50 kilograms", r"2.5\,\text{kg}"], ["25 kg", "2.5 g", "2.5 lb", "2.5"]),
    "5 km": ([r"It is $\boxed{5}$ km."], [r"\boxed{5} miles"]),
    "1990": (["In 1990.", "#### 1990", "1990 (995 * 2)"], ["1990s", r"\boxed{1990} million"]),
    "18 eggs": (["18 Eggs.", "eighteen eggs"], ["18 hens", "19 eggs"]),
    "9.8 m/s^2": (["9.8 m/s²", "9.80 m / s^2"], ["9.8 m/s", "98 m/s^2"]),
    "60 km/h": (["60 kilometres per hour", "60 kph"], ["60 mph", "60 km"]),
    "5 mW": (["5mW"], ["5 MW"]),
    "8 GB": (["8 gb"], ["8 Gb", "8 MB"]),
    "3 pm": (["3 p.m.", "3PM"], ["3 am", "3"]),
    "44 BC": (["44 B.C."], ["44", "44 AD"]),
    # Formulas
    "x^2 + 2x + 1": (
        ["1 + 2*x + x**2", "x² + 2x + 1", "$x^{2}+2x+1$"],
        ["x^2 - 2x + 1", "(x+1)^2"],
    ),
    r"\frac{\sqrt{2}}{2}": (["√2/2", "sqrt(2)/2", r"\frac{1}{2}\sqrt2"], ["2/√2", "2/2", "√(2/2)"]),
    r"2\pi": (["2π", "2*pi", "pi * 2"], ["2", "π/2"]),
    "x - y": (["x-y", "-y + x"], ["y - x", "xy", "x y", "x + y"]),
    "y = 2x + 1": (["y=1+2x", "2x + 1"], ["z = 2x + 1", "y = 2x - 1", "y >= 2x + 1"]),
    "x": (["X"], ["x - y", "x (x + 1)"]),
    "5!": (["5!"], ["5"]),
    "x < 3": (["x<3"], ["x > 3", "x <= 3", "x 3"]),
    "[0, 1)": (["[0,1)"], ["[0, 1]", "(0, 1)", "0, 1"]),
    "3:1": (["3:1."], ["31", "1:3", "3.1", "3-1"]),
    # Choices
    "A": (
        ["(A)", "a", "A.", "A)", "[A]", "Option A", "**(A)**"],
        ["(B)", "the", "A cat", "", "A+"],
    ),
    "(A)": (["A", "(a)"], ["(B)", "()", "(A) or (B)", "(A) and (B)", "A, B", "A/B", "(A) (B)"]),
    "B": (
        ["(B) copper", "B. copper", "B) Vitamin C", "B: copper", "copper (B)", "B (copper)",
         r"\boxed{\text{B}}", "The correct option is (B).", "B, because it conducts"],
        ["(B) or C", "(B) copper or (C) zinc", "(B) is wrong", "not (B)", "B-", "(A) B",
         "B. copper\nC. zinc", "(B), maybe C", "A or (B)", "(B) no, it is C", "(B) C"],
    ),
    "(B) copper": (["B", "copper", "B. Copper"], ["(B) zinc", "(C) copper"]),
    "yes": (
        ["Yes.", "YES!", "[yes]", "True", "Yes, both are.", "Yes, there is no doubt."],
        ["no", "yes and no", "Yes, or no.", "yes/no", "Yes, maybe.", "Yes. Wait, no."],
    ),
    "False": (["false", "No."], ["True", "No idea", "not false", "No, I don't know."]),
    # Symbols
    "] ]": (["]]", "So the answer is ] ].", "`] ]`", "Finish[] ]]"], [") >", "]", "] ] ]", ""]),
    "*": (["*", "Answer: *", "`*`"], ["**", "+"]),
    "...": (["…", "Answer: ..."], [".", "?"]),
    "👍": (["👍"], ["👎"]),
    # Words
    "O+": (["o+", "O+."], ["O-", "O", "O\N{MINUS SIGN}"]),
    "AB-": (["AB\N{MINUS SIGN}"], ["AB", "AB+"]),
    "C++": (["c++", "the C++", "**C++**"], ["C#", "C", "C+"]),
    "C": (["c"], ["C++", "C#"]),
    ".NET": ([".net"], ["net"]),
    "__init__": (["`__init__`", "Answer: __init__"], ["init"]),
    "Vitamin A": (["vitamin a"], ["Vitamin", "Vitamin C"]),
    "the Eiffel Tower": (["Eiffel tower.", '"The Eiffel Tower"'], ["Tower", "the"]),
    "Paris": (
        ["The capital is **Paris**.", "Paris. It lies on the Seine.", "_Paris_", "Paris?"],
        ["Paris or Rome", "Paris, France", "It is not **Paris**.", "**Paris** or **Rome**",
         "Rome or **Paris**", "Paris. Or maybe Rome.", "Paris\nRome", "Paris Hilton"],
    ),
    "J. K. Rowling": (["J.K. Rowling", "J K Rowling"], ["Rowling"]),
    "Spider-Man": (["spiderman", "Spider Man"], ["Spider"]),
    "O'Brien": (["O\u2019Brien", "OBrien"], ["Brien"]),
    "U.S.A.": (["USA"], ["US"]),
    "Python 3.11": (["python 3.11."], ["Python 311", "Python 3.1"]),
    "1914-1918": (["1914\N{EN DASH}1918", "1914 - 1918"], ["19141918", "1914"]),
    "Москва": (["москва.", "«Москва»"], ["Минск"]),
    "東京": (["東京。", "「東京」"], ["京都", "京東"]),
    "दिल्ली": (["दिल्ली।"], ["दल्ली"]),
    "Straße": (["STRASSE"], ["Strase"]),
    "The answer is blowing in the wind": (["The answer is blowing in the wind."], ["wind"]),
    # Dates and lists
    "2024-03-05": (
        ["March 5, 2024", "5th of March 2024", "2024/3/5"],
        ["2024-05-03", "03/05/2024"],
    ),
    "12/25/1937": (["25 Dec 1937", "1937-12-25"], ["12/25/1938", "1/22/51937", "December 25"]),
    "red, green, blue": (
        ["Red, green and blue.", "['red', 'green', 'blue']", "- red\n- green\n- blue"],
        ["red, green", "blue, green, red", "red, green or blue"],
    ),
    "[1, 2, 3]": (
        ["1,2,3", "[1,2,3]", "The answer is [1, 2, 3]."],
        ["[1, 23]", "123", "[1, -2, 3]"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("expected", ANSWERS)
def test_right_replies_pass_and_wrong_ones_fail(expected):
    right, wrong = ANSWERS[expected]
    assert [reply for reply in (expected, *right) if not matches(reply, expected)] == []
    assert [reply for reply in wrong if matches(reply, expected)] == []


class Says:
    def __init__(self, reply):
        self.reply = reply

    async def act(self, assignment):
        return self.reply


def verdicts_of_every_actor(reply, expected):
    def look(word: str) -> str:
        """Look a word up."""
        return word

    options = {"task": "Which?", "expect": expected, "trials": 1}
    finish = f"Action: Finish {json.dumps({'answer': reply})}"
    runs = [
        solve(reply, **options),
        solve(reply, actor="direct", **options),
        solve(finish, tools=[look], **options),
        solve(actor=Says(reply), **options),
    ]
    return [run.solved for run, _ in runs]


@pytest.mark.parametrize(
    "reply",
    [
        r"\boxed{42}",
        r"So we get $\boxed{\text{42}}$ in all.",
        "Answer: 42\nHope this helps!",
        "Answer: 42. Let me know if the answer is unclear.",
        "Answer: 42\nHave a lovely day!",
        "Answer: 42\nSix sevens make that many.",
        "6 * 7\r\n**Answer: 42**\r\n\r\nAnything else?",
        "## Final Answer\n\n42",
        "Answer: 41\n\nWait, that is wrong. The answer is 42.",
        "Answer: 41\nOn checking, I slipped.\nAnswer: 42",
        "The final answer is $\\boxed{42}$. I hope it is correct.",
        "The answer is **42**, because 6 * 7 is that.",
        "Six sevens make **42**.",
        "Maybe the answer is 41.\nAnswer: 41\n</think>\n42",
        "<think>Answer: 41</think>42",
    ],
)
def test_the_final_answer_is_found_whichever_actor_gave_it(reply):
    assert verdicts_of_every_actor(reply, "42") == [True] * 4
    assert not matches(reply, "41")


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: 41 or 42",
        "Answer: 42\nor 41",
        "Answer: 42\n\nAlternatively, 41.",
        "Answer: 42\n\nActually, it is 41.",
        "Answer: 42. It could also be 41.",
        "Answer: 41\nAnswer: 42",
        "Answer: 42\n\nSorry, I made a mistake. It is 41.",
        "42. I think it is 41.",
        "Answer: 41. Some say the answer is 42.",
        r"\boxed{41} or \boxed{42}",
        r"$\boxed{41}$, $\boxed{42}$",
        r"Answer: \boxed{42} or 41",
        r"It is not \boxed{42}.",
        "Either the answer is 41 or the answer is 42.",
        "I don't think the answer is 42.",
        "Answer: 42\n</think>\nI cannot tell.",
        "<think>Answer: 42",
    ],
)
def test_a_reply_that_hedges_or_takes_its_answer_back_fails(reply):
    assert verdicts_of_every_actor(reply, "42") == [False] * 4


@pytest.mark.parametrize(
    ("reply", "stored", "expected"),
    [("The answer is [1, 2].", "[1, 2", "[1, 2]"), ("Answer: __init__", "init__", "__init__")],
)
def test_an_answer_that_was_stored_without_its_ends_still_passes(reply, stored, expected):
    actor = Says(reflexnb.Trajectory(answer=stored, reply=reply))
    assert solve(task="Which?", expect=expected, actor=actor, trials=1)[0].solved


def test_the_person_is_told_how_it_was_compared_and_no_model_is():
    run, prompts = solve("Answer: 8 °C", "Hm.", "Answer: -8°C", task="How cold?", expect="-8 °C")
    assert [trial.verdict.comparison for trial in run.trials] == [
        f"Read the answer as “{answer}”, and compared it with “-8 °C” as a number with its unit."
        for answer in ("8 °C", "-8°C")
    ]
    assert run.trials[0].verdict.score < 1
    assert not any("-8" in prompt or "compared" in prompt for prompt in prompts)


@pytest.mark.parametrize(
    ("reply", "expected", "usually", "as_published"),
    [
        ("ACDC", "AC/DC", True, True),
        ("C", "C++", False, True),
        ("Yes, both are.", "yes", True, False),
        ("three", "3", True, False),
        ("$1,200.00", "1200", True, True),
        ("15", "1.5", False, False),
        ("**15**!", "1.5", False, False),
        ("(1931)", "1931", True, True),
        (") >", "] ]", False, False),
        ("] ]", "] ]", True, True),
        ("the", "A", False, False),
    ],
)
def test_the_paper_strategy_and_hotpotqa_compare_as_published(
    reply, expected, usually, as_published
):
    options = {"task": "Which?", "expect": expected, "trials": 1}
    assert solve(reply, **options)[0].solved is usually
    assert solve(reply, strategy="paper", **options)[0].solved is as_published
    record = {"question": "Which?", "answer": expected, "supporting_facts": [], "context": []}
    record["context"] = [["Title", ["A sentence."]]]
    model = ScriptedModel([f"Action: Finish[{reply}]"])
    result = reflexnb.experiment([record], model=model, strategies=["one-attempt"])
    assert result.to_frame()["solved"].tolist() == [as_published]


@pytest.mark.parametrize("keys", [task_keys, released_task_keys])
def test_a_hotpotqa_task_is_stored_under_the_key_of_its_plain_text(keys):
    reading = read_task("Which?", variables={}, secrets=Secrets())
    marked, plain = (
        keys([Case(id="1", text="Which?", options={"expect": answer})], [reading])
        for answer in (HotpotAnswer("yes"), "yes")
    )
    assert marked == plain


def test_the_recorded_big_bench_hard_replies_score_as_their_authors_counted(data):
    right = Counter()
    for row in rows(data / "recorded/bbh-replies.jsonl"):
        run, _ = solve(row["reply"], task="Which?", expect=row["target"], trials=1)
        right[row["set"]] += run.solved
    assert right == {
        "date_understanding": 218,
        "dyck_languages": 142,
        "multistep_arithmetic_two": 119,
        "navigate": 241,
        "snarks": 106,
        "word_sorting": 101,
    }


def test_each_gsm8k_answer_matches_itself_and_no_near_miss(data):
    [path] = (data / "gsm8k").glob("*.jsonl")
    answers = [row["answer"].rpartition("####")[2].strip() for row in rows(path)]
    assert len(answers) == 1319
    for answer in set(answers):
        number = int(answer.replace(",", ""))
        assert matches(f"So the answer is ${number:,}.00.", answer)
        assert not any(matches(f"Answer: {n}", answer) for n in (number + 1, -number, number / 10))


PIECES = [
    "Answer:", "the answer is", r"\boxed{", "}", "{", r"\frac", "**", "*", "`", "$", "(", ")", "A",
    "1", "0", "/", "^", "-", ".", ",", " ", "\n", "e999", "or", "yes", "</think>", "x", "\\", "%",
]  # fmt: skip
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=10).map("".join)


@settings(max_examples=200)
@given(NOISE, NOISE, st.booleans())
def test_any_two_texts_are_compared_and_nothing_matches_a_word_that_it_lacks(reply, other, paper):
    assert 0 <= Expected((other,), paper).judge(reply).score <= 1
    assert not Expected((f"{other} zebra",), paper).judge(reply).passed or "zebra" in reply


@given(st.decimals(-999, 999, places=2), st.decimals(-999, 999, places=2), st.data())
def test_two_quantities_match_only_if_they_are_equal(one, other, data):
    unit = data.draw(st.sampled_from(["", " kg", "%", " °C", " eggs"]))
    form = data.draw(st.sampled_from(["@", "Answer: @.", r"\boxed{@}", "It is **@**."]))
    for number in (one, other, -one, one * 10):
        assert matches(form.replace("@", f"{number}{unit}"), f"{one}{unit}") == (number == one)


# There is no clock here. A comparison that is quadratic would run into the suite's timeout.
@pytest.mark.parametrize(
    "filler",
    [r"\boxed{", "Answer: ", "Answer:\n", "if the answer is ", "9", " ", "\n", "*", "(", "A. ",
     "</think>", "'a ", r"\frac{", "9^"],
)  # fmt: skip
def test_a_huge_reply_is_compared(filler):
    reply = "So " + filler * (200_000 // len(filler)) + " z"
    assert not Expected(("42", "B", "x^2", "] ]", "red, blue")).judge(reply).passed


@pytest.mark.parametrize(("reply", "is_right"), [("*", True), ("...", False), ("", False)])
def test_a_prompts_example_that_expects_a_symbol_needs_that_symbol(reply, is_right):
    model = ScriptedModel([reply, reply])
    run = reflexnb.optimize_prompt(
        "Which sign?", [("times", "*")], held_out=[("star", "*")], model=model, trials=1
    )
    assert run.solved is is_right
