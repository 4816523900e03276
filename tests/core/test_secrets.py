import pickle

import pytest

from reflexnb.core.secrets import Secrets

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


def test_honest_text_is_left_alone():
    secrets = Secrets({"token": "something", "sort_key": "created_at", "MAX_TOKENS": "12345678"})
    text = "something created_at 12345678 task-management-for-absolute-beginners http://a:80/b@c"
    assert secrets.mask(text) == text
