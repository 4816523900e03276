"""What the provider table says about each model, and what a user's own attributes change."""

import asyncio

import pytest

import reflexnb
from reflexnb.api.listings import models_text
from reflexnb.core.records import Message, Progress, Request
from reflexnb.experiments.arms import build_arms
from reflexnb.models.profile import Profile, profile_of
from reflexnb.models.providers import PROVIDERS
from reflexnb.notebook.completion import complete


@pytest.mark.parametrize(
    ("name", "context", "native_tools", "concurrency", "hotter", "seed", "copies"),
    [
        ("anthropic:claude-sonnet-5-6", 200_000, True, 8, False, False, False),
        ("openai:gpt-4o", 128_000, True, 8, False, False, False),
        ("compatible:x", 32_000, False, 8, True, True, False),
        ("ollama:x", 4096, False, 1, True, True, False),
        ("compatible:reflexnb/Qwen2.5-Coder-1.5B", 8192, False, 1, True, True, True),
        ("reflexnb/SmolLM2-360M", 4096, False, 1, True, True, False),
        ("local:HuggingFaceTB/SmolLM2-360M-Instruct", 4096, False, 1, True, True, False),
        ("local:SmolLM3-3B", 8192, False, 1, True, True, True),
        ("local:mine.gguf", 4096, False, 1, True, True, True),
    ],
)
def test_each_models_profile(
    monkeypatch, name, context, native_tools, concurrency, hotter, seed, copies
):
    monkeypatch.setenv("REFLEXNB_BASE_URL", "http://127.0.0.1:1/v1")
    profile = profile_of(reflexnb.model(name))
    assert (profile.context_tokens, profile.native_tools) == (context, native_tools)
    assert (profile.concurrency, profile.hotter_when_stuck) == (concurrency, hotter)
    assert (profile.takes_seed, profile.copies_failed_code) == (seed, copies)


def test_a_users_own_model_is_described_by_its_attributes_and_not_by_its_name():
    class Own:
        name, profile, _profile = "anthropic:claude-sonnet-5-6", "staging", {"region": "eu"}
        context_tokens, native_tools, temperature = 900, True, 0.7

    assert profile_of(Own()) == Profile(context_tokens=900, native_tools=True, temperature=0.7)


def test_a_wrapper_that_forwards_attributes_is_still_the_users_own_code():
    inner = reflexnb.model("anthropic:claude-sonnet-5-6")

    class Wrapper:
        def __getattr__(self, name):
            return getattr(inner, name)

    assert profile_of(Wrapper()) == Profile(context_tokens=200_000, native_tools=True)


@pytest.mark.parametrize(
    ("name", "asked", "sent", "note"),
    [
        ("anthropic:claude-haiku-4-5", {"effort": "low"}, {"max_tokens": 16_000}, "no effort"),
        ("openai:gpt-4o", {"effort": "low", "temperature": 1}, {"temperature": 1}, "no effort"),
        ("openai:o3", {"temperature": 1}, {}, "only with --effort none"),
        (
            "compatible:reflexnb/SmolLM2-1.7B",
            {"effort": "low", "role": "reflector"},
            {"temperature": 0.3, "max_tokens": 120},
            "no effort",
        ),
    ],
)
def test_a_request_gets_the_models_defaults_and_loses_what_it_would_reject(
    provider, name, asked, sent, note
):
    provider.script, notes, progress = ["a"], [], Progress()
    progress.note = notes.append
    request = Request(messages=(Message(role="user", content="Hi"),), progress=progress, **asked)
    asyncio.run(reflexnb.model(name).complete(request))
    settings = ("temperature", "max_tokens", "output_config", "reasoning", "reasoning_effort")
    assert {k: v for k, v in provider.requests[0].items() if k in settings} == sent
    assert [note in each for each in notes] == [True]


@pytest.mark.parametrize("row", PROVIDERS, ids=lambda row: row.name)
def test_every_provider_is_listed_and_completed(row):
    assert f"\n  {row.suggested_name}" in models_text()
    assert row.suggested_name in complete(f"--model {row.name[:2]}", True, {})[1]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("openai:gpt-6.2-sol", '["openai:gpt-6.2-sol", null, null]\n0'),
        ("ollama:x", '["ollama:x", "http://localhost:11434/v1", null]\n0'),
        ("local:SmolLM2-360M", '["local:SmolLM2-360M", null, null]\n0'),
    ],
)
def test_the_label_that_keys_an_experiments_stored_runs_stays_the_same(name, label):
    [arm] = build_arms("retry", {"model": name})
    assert arm.labels == {"model": label}
