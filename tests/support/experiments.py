"""Questions, and a model whose replies depend on the request alone, in whatever order they come."""

import asyncio
import re
import sys

import reflexnb
from reflexnb import Reply, Usage

COMMAND = [sys.executable, "-m", "reflexnb", "experiment"]
LESSON = "Count again."


def questions(count):
    return [{"task": f"What is {n} + 0?", "expect": str(n)} for n in range(1, count + 1)]


def number_in(text):
    return int(re.search(r"What is (\d+) \+ 0", text)[1])


def pupil(text, is_reflector):
    """Gets odd numbers right at once, and even ones only with the lesson in its memory."""
    if is_reflector:
        return LESSON
    number = number_in(text)
    return f"Answer: {number if number % 2 or LESSON in text else 'wrong'}"


def pupil_on_a_server(body):
    text = "\n".join(message["content"] for message in body["messages"])
    return pupil(text, is_reflector="Answer the question" not in body["messages"][0]["content"])


class Model:
    """`reply(text, is_reflector)` gives each reply, which costs 100 + 10 tokens."""

    def __init__(self, reply=pupil, delay=0, name="pupil"):
        self.reply, self.delay, self.name = reply, delay, name
        self.requests, self.busy, self.busiest = [], 0, 0

    async def complete(self, request):
        self.requests.append(request)
        self.busy += 1
        self.busiest = max(self.busiest, self.busy)
        try:
            await asyncio.sleep(self.delay)
            text = self.reply(request.messages[-1].content, request.role == "reflector")
        finally:
            self.busy -= 1
        return Reply(text=text, usage=Usage(input_tokens=100, output_tokens=10, cost=None))


def arms(*given, **options):
    """The findings for each arm."""
    return reflexnb.experiment(*given, **options).to_dict()["strategies"]


def column(findings, name):
    return {arm: found[name] for arm, found in findings.items()}
