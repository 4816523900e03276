import pytest

from reflexnb import ReflexionError, Reply, ScriptedModel, solve
from reflexnb.core.errors import PromptTooLong
from reflexnb.core.fitting import estimate_tokens, fit
from reflexnb.core.prompts import Clip, Part, Prompt
from tests.support.scripts import CELL, RIGHT, fenced


def test_output_gives_way_first_and_visibly():
    parts = (Part("", "c" * 900, clip=Clip.ATTEMPT), Part("", "o" * 9000, clip=Clip.OUTPUT))
    request, clipped = fit(Prompt(system="", stable=(Part("", "t" * 900),), changing=parts), 1000)
    text = request.messages[-1].content
    assert clipped
    assert estimate_tokens(text) <= 1000
    assert "t" * 900 in text
    assert "c" * 900 in text
    assert "characters clipped" in text
    assert text[: request.stable_prefix] == "t" * 900


def test_a_small_context_clips_the_attempt_but_never_the_task_or_a_persons_words():
    long_code = fenced("def double(x):\n" + "    x = x + 0\n" * 600 + "    return x")
    model, hint = ScriptedModel([long_code, "A lesson.", RIGHT]), "Multiply. " * 100
    model.context_tokens = 1500
    run = solve(CELL, model=model, remember=hint)
    last = model.requests[-1]
    assert run.solved
    assert sum(estimate_tokens(message.content) for message in last.messages) < 1500
    assert all(part in last.messages[-1].content for part in (hint, "Write double(x).", "clipped"))
    assert "prompt was clipped" in run._repr_mimebundle_()["text/plain"]


def test_what_may_not_be_clipped_and_cannot_fit_is_refused_before_the_call():
    model = ScriptedModel([RIGHT])
    model.context_tokens = 500
    with pytest.raises(ReflexionError, match="never clipped"):
        solve(CELL, model=model, remember="word " * 1000)
    assert model.requests == []


def test_a_servers_refusal_makes_the_prompt_shrink():
    replies = [fenced("def double(x):\n" + "    x += 0\n" * 900), "A lesson.", RIGHT]

    class Narrow:
        async def complete(self, request):
            if len(request.messages[-1].content) > 6000:
                raise PromptTooLong("too long")
            return Reply(text=replies.pop(0))

    assert solve(CELL, model=Narrow()).solved
