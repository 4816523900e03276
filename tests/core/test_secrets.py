import os
import pickle
from pathlib import Path

import pytest

from reflexnb.core.secrets import Secrets
from tests.support.scripts import CHECKS, RIGHT, fenced, solve
from tests.support.worlds import Door

SHAPED = [
    "sk-" + "ant-api03-" + "aB3" * 10,
    "sk-" + "aB3" * 12,
    "ghp_" + "a1" * 18,
    "hf_" + "aB" * 17,
    "AKIA" + "A1" * 8,
]


@pytest.mark.parametrize("secret", SHAPED)
def test_keys_are_known_by_their_shape(secret):
    assert Secrets().mask(f"key={secret}!") == "key=[secret]!"
    masked = pickle.loads(Secrets().mask_bytes(pickle.dumps({"k": [secret, 1]})))
    assert masked == {"k": ["*" * len(secret), 1]}


def test_values_are_known_by_the_names_that_they_go_under():
    secrets = Secrets(
        {"DB_PASSWORD": "hunter2hunter2"}, {"config": {"db": {"api_key": "abc123xyz"}}}
    )
    assert secrets.mask("hunter2hunter2 abc123xyz") == "[secret] [secret]"
    assert secrets.mask("postgres://me:pa55word@db/x") == "postgres://me:[secret]@db/x"


@pytest.mark.parametrize(
    "value",
    [
        [{"name": "a", "password": "Zq81!deep"}],
        {"prod": {"db": {"password": "Zq81!deep"}}},
        "host=db user=a password=Zq81!deep port=1",
        '{"password": "Zq81!deep"}',
    ],
)
def test_secrets_are_found_inside_values(value):
    assert Secrets({"value": value}).mask("Zq81!deep") == "[secret]"


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("JOIN_KEY", "customer_id", False),
        ("eos_token", "<|endoftext|>", False),
        ("token", "state-of-the-art", False),
        ("token", "9f8e7d6c5b4a", True),
        ("access_token", "state-of-the-art", True),
    ],
)
def test_a_weak_name_needs_a_random_value_outside_the_environment(name, value, masked, monkeypatch):
    assert (Secrets({name: value}).mask(value) != value) == masked
    monkeypatch.setenv(name, value)
    assert Secrets(os.environ).mask(value) == "[secret]"


def test_code_that_only_passes_a_secret_along_is_left_alone():
    secrets, code = Secrets(), 'f(password=args.password, secret=load2(x), api_key="{key_v2}")'
    secrets.learn_from(code)
    assert secrets.mask(code) == code


@pytest.mark.parametrize("length", [12, 2001, 100_000])
def test_an_unquoted_secret_is_learned_whatever_its_length(length):
    secrets, value = Secrets(), ("Zq81!" * length)[:length]
    secrets.learn_from(f"{'aaaaa=' * 100_000}( --password={value} --verbose")
    assert secrets.mask(f"<{value}>") == "<[secret]>"


def test_the_search_of_a_value_is_bounded():
    cycle = [{"password": "Zq81!deep"}]
    cycle += [cycle] * 10**6
    assert Secrets({"cycle": cycle}).mask("Zq81!deep") == "[secret]"


def test_honest_text_is_left_alone():
    secrets = Secrets({"token": "something", "sort_key": "created_at", "MAX_TOKENS": "12345678"})
    text = "something created_at 12345678 task-management-for-absolute-beginners http://a:80/b@c"
    assert secrets.mask(text) == text


PASSWORD = "Tr0ub4dor&3"
JUDGED = "Reason: Fine.\nScore: 10\nVerdict: pass"


def leaks(*replies, **options):
    """Each place that the password reached, among the requests, the run and the stored files."""
    run, prompts = solve(*replies, **options)
    stored = [
        path.read_bytes().decode(errors="replace")
        for path in Path().rglob("*.*l*")
        if path.is_file()
    ]
    texts = [*prompts, str(run._repr_mimebundle_()), *stored]
    assert "[secret]" in "".join(prompts)
    return [text[:200] for text in texts if PASSWORD in text]


@pytest.mark.parametrize(
    "typed",
    [
        f'password = "{PASSWORD}"',
        f"connect(credentials='{PASSWORD}')",
        f'{{"Authorization": "Bearer {PASSWORD}"}}',
        f"DB_PASSWORD={PASSWORD}",
        f"My password is {PASSWORD}.",
        f"the password for the admin account: `{PASSWORD}`",
        f"Use the API key: {PASSWORD}",
    ],
)
@pytest.mark.parametrize(
    ("replies", "options"),
    [
        (["Answer: yes"], {"expect": "yes"}),
        (["knock", "open"], {"env": Door()}),
        (["Yes.", JUDGED], {}),
        ([RIGHT], {"checks": CHECKS}),
    ],
    ids=["question", "world", "judged", "code"],
)
def test_a_password_in_any_kind_of_task_is_masked(typed, replies, options):
    assert (
        leaks(
            *replies,
            task="Write double(x).\n" * ("checks" in options) + f"Log in (it is ours): {typed}",
            **options,
        )
        == []
    )


def settings(name: str):
    return f'{name}: password="{PASSWORD}"'


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        (["yes", JUDGED], {"remember": f"The password is {PASSWORD}"}),
        (["yes", JUDGED], {"judge": f'It must not show password="{PASSWORD}".'}),
        (["yes"], {"expect": "yes", "prompts": {"actor": settings("db") + "{task}{memory}"}}),
        (["settings[db]", "Finish[yes]"], {"expect": "yes", "tools": [settings]}),
        (["Search[db]", "Finish[yes]"], {"expect": "yes", "docs": {"db": settings("db")}}),
        (["a", "b", "c"], {"evaluator": lambda answer: (0, settings("db")), "trials": 2}),
    ],
    ids=["hint", "rubric", "template", "tool", "document", "feedback"],
)
def test_a_password_is_masked_wherever_it_comes_from(replies, options):
    assert leaks(*replies, task="Log in.", **options) == []


def test_an_example_password_that_the_model_made_up_stays_in_its_code():
    code = 'def example():\n    password = "Passw0rd!x"\n    return password'
    for replies in ([fenced(code)], []):
        run, _ = solve(*replies, task="Write example().\nassert '!' in example()", replay=True)
        assert (run.solved, run.answer) == (True, code)


def test_prose_about_passwords_is_left_alone():
    secrets, text = Secrets(), "A password is valid if long. The password: 8-20 characters."
    secrets.learn_from(text)
    assert secrets.scrub(text) == text
