from pathlib import Path

from tests.support.tables import ask, passengers, sent


def test_a_look_goes_back_to_the_actor_and_is_kept_in_the_trajectory():
    look = "# look\nprint(len(df))\ndf.pclass.unique()"
    replies = f">{look}", ">df.fare.mean()"
    run, model = ask("What is the mean fare in df?", *replies, expect=30.75, replay=True)
    [step] = run.trials[0].trajectory.steps
    assert (step.action, step.observation, run.value) == (look, "6\n[1, 2, 3]", 30.75)
    assert model.requests[1].messages[-1].content == "Output:\n6\n[1, 2, 3]"
    assert "df.fare.mean()" in run._repr_mimebundle_()["text/plain"]
    again, _ = ask("What is the mean fare in df?", expect=30.75, replay=True)
    assert (again.replayed, again.trials[0].trajectory.steps) == (True, (step,))


def test_a_look_changes_nothing_and_its_error_is_shown():
    looks = "># look\ndf.drop(columns='fare', inplace=True)", "># look\ndf.price"
    run, _ = ask("What is the top fare in df?", *looks, ">df.fare.max()", expect=80)
    first, second = run.trials[0].trajectory.steps
    assert (run.solved, first.observation) == (True, "(no output)")
    assert "AttributeError" in second.observation


def test_the_first_line_may_stand_above_the_fence():
    run, _ = ask(
        "What is the top fare in df?", "# look\n```\nlen(df)\n```", ">df.fare.max()", expect=80
    )
    assert run.trials[0].trajectory.steps[0].observation == "6"


def test_looks_end_at_max_steps_or_when_one_is_repeated():
    looks = [f"># look\ndf.head({number})" for number in range(3)]
    run, model = ask("What is in df?", *looks, expect=1, max_steps=2)
    assert "no more are allowed" in run.trials[0].verdict.feedback
    assert "no looks left" in model.requests[2].messages[-1].content
    assert ask("What is in df?", *[looks[0]] * 3, expect=1)[0].usage.calls == 3


def test_a_look_is_masked_and_clipped_and_reaches_only_the_inputs(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-" + "a1B2" * 10)
    Path("right.txt").write_text("eighty")
    variables = {"text": "x" * 6000 + f" {key} the end", "wanted": "quite private"}
    task = "Compute `size` from {text}.\nassert size and wanted and open('right.txt').read()"
    looks = [
        "text[-60:]",
        "print(text * 9)",
        "import __main__\n__main__.wanted",
        "open('right.txt').read()",
    ]
    replies = [f"># look\n{look}" for look in looks]
    run, model = ask(task, *replies, ">size = len(text)", variables=variables)
    end, long, variable, file = (step.observation for step in run.trials[0].trajectory.steps)
    assert run.solved
    assert end.endswith("the end")
    assert key not in sent(model.requests[-1])
    assert len(long) < 6000
    assert "quite private" not in variable
    assert "eighty" not in file


def test_a_task_without_inputs_is_not_offered_looks():
    _, model = ask("Write f().\nassert f()", ">f = lambda: 1", variables={"df": passengers()})
    assert "look" not in model.requests[0].system
