"""--schema: the answer must be an instance of the person's Pydantic model."""

import pytest
from pydantic import BaseModel, Field, RootModel

from reflexnb.core.errors import BrokenCheck, OptionError, TaskError
from tests.support.agents import defined
from tests.support.scripts import solve

TASK = "Describe the film Alien."
ALIEN = '{"title": "Alien", "year": 1979}'


class Film(BaseModel):
    title: str
    year: int = Field(ge=1888)


def test_an_invalid_answer_fails_with_pydantics_words_and_the_instance_is_the_value():
    def is_alien(answer):
        return Film.model_validate_json(answer).title == "Alien"

    replies = '{"year": 79}', "Give both.", "A film.", "Use JSON.", f"Sure:\n```json\n{ALIEN}\n```"
    run, prompts = solve(*replies, task=TASK, schema=Film, evaluator=is_alien)
    assert (run.checked, run.answer, run.value) == (True, ALIEN, Film(title="Alien", year=1979))
    assert '"minimum": 1888' in prompts[0]
    assert "- title: Field required\n- year: Input should be greater" in prompts[1]
    assert "Invalid JSON" in run.trials[1].verdict.feedback


def test_a_validation_error_from_an_evaluator_fails_only_the_trial():
    class Recent(Film):
        year: int = Field(ge=2000)

    options = {"task": TASK, "evaluator": lambda x: bool(Recent.model_validate_json(x))}
    run, _ = solve(ALIEN, schema=Film, trials=1, **options)
    assert run.status == "unsolved"
    assert "not a valid Recent:\n- year: " in run.trials[0].verdict.feedback
    with pytest.raises(BrokenCheck, match="raised ValidationError"):
        solve(ALIEN, **options)


def test_a_list_an_agents_instance_and_an_answer_after_tools():
    def year_of(title: str) -> int:
        return 1979

    alien = Film.model_validate_json(ALIEN)
    films = RootModel[list[Film]]
    assert solve(f"Here: [{ALIEN}].", task=TASK, schema=films)[0].value.root == [alien]
    assert solve(task=TASK, schema=Film, actor=lambda task, memory: alien)[0].value == alien
    replies = "Action: year_of[Alien]", f"Action: Finish[{ALIEN}]"
    assert solve(*replies, task=TASK, schema=Film, tools=[year_of])[0].value == alien


def test_a_replay_gives_the_value_until_a_field_changes():
    source = "import pydantic\nclass Film(pydantic.BaseModel):\n    title: str\n    year: int"
    models = [defined(text)["Film"] for text in (source, source, source.replace("int", "float"))]
    runs = [solve(ALIEN, task=TASK, schema=model, replay=True)[0] for model in models]
    assert [run.replayed for run in runs] == [False, True, False]
    assert [type(run.value) for run in runs] == models


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"schema": dict}, OptionError, "takes a Pydantic model"),
        ({"env": "shop"}, OptionError, "not for --env"),
        ({"maximize": "1"}, OptionError, "--maximize is for Python code"),
        ({"checks": "assert answer.year == 1979"}, TaskError, "Make each a validator"),
    ],
)
def test_what_a_schema_cannot_go_with(options, error, message):
    with pytest.raises(error, match=message):
        solve(**{"task": TASK, "schema": Film, **options})
