"""optimize_prompt beside the gepa package, on ten intents of Banking77 (Casanueva et al., 2020).

    REFLEXNB_TEST_DATA=FOLDER python -m benchmarks.prompt_search local:SmolLM2-1.7B --calls 300

Both searches get the same model, first prompt, examples, grading and number of calls, counting
those that reflect and revise. Their best prompts are then scored on test examples that neither saw.

Every reply is kept in --replies. Interrupt it at any time, and the same command goes on from there.
A larger --calls or --test pays only for what is new.
"""

import argparse
import asyncio
import contextlib
import csv
import hashlib
import io
import json
import os
import random
import tempfile
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import gepa
from gepa.adapters.default_adapter.default_adapter import EvaluationResult

import reflexnb
from reflexnb.core.records import Message, Reply, Request, Usage
from reflexnb.evaluators.example_grades import is_same
from reflexnb.experiments.statistics import difference, rate

INTENTS, TRAINING = 10, 200
ANSWERING = {"temperature": 0.0, "max_tokens": 24}
REVISING = {"temperature": 0.7, "max_tokens": 400}

Pairs = list[tuple[str, str]]


class Recorded:
    """A model that counts its calls, and takes its replies from a file when it can."""

    def __init__(self, model: Any, path: Path) -> None:
        self.name, self.calls, self._model, self._path = model.name, 0, model, path
        self._repeats: Counter[str] = Counter()
        self._replies = {}
        for line in path.read_text("utf-8").splitlines() if path.exists() else ():
            with contextlib.suppress(ValueError):  # A blank line, or one that was cut off.
                stored = json.loads(line)
                self._replies[stored["key"]] = stored

    async def complete(self, request: Request) -> Reply:
        self.calls += 1
        request = replace(request, **(ANSWERING if request.role == "judge" else REVISING))
        if request.temperature:  # Asking the same thing again should give a new sample.
            request = replace(request, seed=self._repeats[asked := repr(request)])
            self._repeats[asked] += 1
        said = [message.content for message in request.messages]
        about = (self.name, request.system, said, request.seed, request.max_tokens)
        key = hashlib.sha256(ascii(about).encode()).hexdigest()
        if key not in self._replies:
            reply = await self._model.complete(request)
            self._replies[key] = {"key": key, "text": reply.text, "stop": reply.stop}
            with self._path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps(self._replies[key]))
        return Reply(
            text=self._replies[key]["text"], stop=self._replies[key]["stop"], usage=Usage()
        )

    def ask(self, role: Any, system: str, text: str) -> str:
        request = Request(role=role, system=system, messages=(Message(role="user", content=text),))
        return asyncio.run(self.complete(request)).text


class OutOfCalls(BaseException):
    """gepa checks its budget only between rounds, and carries on after an ordinary exception."""


def banking(held_out: int, test: int) -> tuple[str, Pairs, Pairs, Pairs]:
    """The first prompt, and the training, held-out and test examples. All draws use seed 0."""
    path = Path(os.environ["REFLEXNB_TEST_DATA"], "banking77/train.csv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        # Given a bare message, a small model answers the customer, whatever its prompt says.
        labels = {f"Message: {row['text'].strip()}\nLabel:": row["category"] for row in rows}
    draw = random.Random(0)
    intents = sorted(draw.sample(sorted(set(labels.values())), INTENTS))
    by_intent = [[pair for pair in labels.items() if pair[1] == each] for each in intents]
    shuffled = [draw.sample(pairs, len(pairs)) for pairs in by_intent]
    in_turn = [pair for one_of_each in zip(*shuffled, strict=False) for pair in one_of_each]
    if TRAINING + held_out + test > len(in_turn):
        raise SystemExit(f"--held-out and --test can add up to {len(in_turn) - TRAINING} at most.")
    prompt = f"Classify the bank customer's message. Reply with one label: {', '.join(intents)}."
    return prompt, in_turn[:TRAINING], in_turn[TRAINING:][:held_out], in_turn[::-1][:test]


def with_reflexnb(
    model: Recorded, prompt: str, training: Pairs, held_out: Pairs, calls: int
) -> tuple[str, list[float]]:
    """The best prompt, and the held-out score of each prompt that got one."""
    run = reflexnb.optimize_prompt(
        prompt, training, held_out=held_out, model=model, trials=calls, max_calls=calls, fresh=True
    )
    scores = [x.verdict.score for x in run.trials if x.verdict and x.verdict.scores]
    return run.answer or prompt, scores


def with_gepa(
    model: Recorded, prompt: str, training: Pairs, held_out: Pairs, calls: int
) -> tuple[str, list[float]]:
    """It has its default settings, but that it reuses evaluations as we do."""
    scored: list[tuple[str, float]] = []

    class Watcher:
        def on_valset_evaluated(self, event: Any) -> None:
            scored.append((event["candidate"]["prompt"], event["average_score"]))

    def ask(*request: str) -> str:
        if model.calls >= calls:
            raise OutOfCalls
        return model.ask(*request)

    def grade(example: Any, reply: str) -> EvaluationResult:
        is_right = is_same(reply, example["answer"])
        verdict = f"The generated response is {'correct' if is_right else 'incorrect'}."
        return EvaluationResult(float(is_right), f"{verdict} It must be '{example['answer']}'.")

    def examples(pairs: Pairs) -> list[Any]:
        return [{"input": x, "answer": y, "additional_context": {}} for x, y in pairs]

    with contextlib.suppress(OutOfCalls), contextlib.redirect_stdout(io.StringIO()):
        gepa.optimize(
            {"prompt": prompt},
            examples(training),
            examples(held_out),
            task_lm=lambda said: ask("judge", said[0]["content"], said[1]["content"]),
            reflection_lm=lambda text: ask("actor", "", text),
            evaluator=grade,
            cache_evaluation=True,
            stop_callbacks=lambda _: model.calls >= calls,
            callbacks=[Watcher()],
        )
    best, _ = max(scored, key=lambda each: each[1], default=(prompt, 0))
    return best, [score for _, score in scored]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--calls", type=int, default=600, help="for each search")
    parser.add_argument("--held-out", type=int, default=40)
    parser.add_argument("--test", type=int, default=200)
    parser.add_argument("--replies", type=Path, default=Path(".reflexnb/prompt_search.jsonl"))
    given = parser.parse_args()
    given.replies.parent.mkdir(parents=True, exist_ok=True)
    model = reflexnb.model(given.model)
    first, training, held_out, test = banking(given.held_out, given.test)

    prompts = {"first prompt": first}
    for name, search in (("optimize_prompt", with_reflexnb), ("gepa", with_gepa)):
        counted = Recorded(model, given.replies)
        prompts[name], scores = search(counted, first, training, held_out, given.calls)
        print(
            f"{name}: {counted.calls} calls, held-out scores {scores}\n{prompts[name]}\n",
            flush=True,
        )

    answering, right = Recorded(model, given.replies), {}
    for name, prompt in prompts.items():
        right[name] = [is_same(answering.ask("judge", prompt, x), y) for x, y in test]
        found = rate([(each, 1) for each in right[name]])
        interval = f"95% interval {found.low:.0%} to {found.high:.0%}"
        print(f"{name}: {sum(right[name])} of {len(test)}, {found.value:.0%} ({interval})")
    pairs = zip(right["optimize_prompt"], right["gepa"], strict=True)
    lead = difference([Fraction(ours - theirs) for ours, theirs in pairs])
    print(f"optimize_prompt minus gepa: {lead.value:+.0%} ({lead.low:+.0%} to {lead.high:+.0%})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFLEXNB_HOME"] = folder
        main()
