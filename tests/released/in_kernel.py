"""The half of a case that runs inside the kernel: its model, and what is observed afterwards."""

import asyncio
import json
import os
import signal

import reflexnb


class Script:
    """A model that counts its calls, and fails when it has no reply to give."""

    name = "script"

    def __init__(self, replies):
        self.replies, self.calls = replies, 0

    async def complete(self, request):
        self.calls += 1
        text = self._reply_to(request)
        if text == "<interrupt>":
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(60)
        return reflexnb.Reply(text=text, usage=reflexnb.Usage(input_tokens=100, output_tokens=10))

    def _reply_to(self, request):
        if isinstance(self.replies, dict):
            asked = request.messages[-1].content
            return next(v for k, v in self.replies.items() if k == request.role or k in asked)
        if self.calls > len(self.replies):
            raise AssertionError(f"The {request.role} called the model.")
        return self.replies[self.calls - 1]


class Session:
    """Lets many cases share one kernel, each with its own folder, variables and environment."""

    def __init__(self, variables):
        self.variables, self.environment = variables, dict(os.environ)
        self.kept = {*variables, "_session"}

    def begin(self, folder, replies):
        for name in self.variables.keys() - self.kept:
            del self.variables[name]
        os.environ.clear()
        os.environ.update(self.environment)
        os.chdir(folder)
        self.variables["m"] = Script(replies)

    def report(self, value):
        seen = {"calls": self.variables["m"].calls}
        if "run" in self.variables:
            run = self.variables["run"]
            seen |= {"replayed": run.replayed, **story(run)}
        if "result" in self.variables:
            seen |= findings(self.variables["result"])
        try:
            seen["value"] = eval(value, self.variables)
        except Exception as error:
            seen["value"] = repr(error)
        print(json.dumps(seen))


def story(run):
    """All but scores and feedback, which may improve when a replay judges again."""
    return {
        "id": run.id,
        "status": run.status,
        "answer": run.answer,
        "hidden": run.hidden and run.hidden.passed,
        "usage": [run.usage.calls, run.usage.tokens],
        "memory": [[entry.text, entry.author, entry.pinned] for entry in run.memory],
        "trials": [
            {
                "parent": trial.parent,
                "read": [entry.text for entry in trial.memory],
                "answer": trial.trajectory and trial.trajectory.answer,
                "steps": trial.trajectory and [step.action for step in trial.trajectory.steps],
                "passed": trial.verdict and trial.verdict.passed,
                "reflection": trial.reflection and trial.reflection.text,
            }
            for trial in run.trials
        ],
    }


def findings(result):
    columns = ["task", "strategy", "repeat", "status", "trials", "calls", "edited", "answer"]
    return {
        "status": result.status,
        "usage": [result.usage.calls, result.usage.tokens],
        "rows": json.loads(result.to_frame()[columns].to_json(orient="records")),
    }
