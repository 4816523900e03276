"""Prints what reflexnb offers its users, as one JSON object of facts. Run it in an empty folder.

It uses the product as a person would, so that it works however the modules inside are arranged.
Each fact stands alone: an addition makes new facts, and only a break changes an old one.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
import shlex
import sys
from importlib.metadata import entry_points
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

import reflexnb

QUESTION, CODE = "What is 2 + 2?", "Write double(x).\nassert double(2) == 4"
STRATEGIES = "reflexion paper retry last-attempt reflections-only self-refine tree"

# Values that each option takes. A name in `objects()` stands for that object.
VALUES = {
    "model": "m", "trials": "2", "remember": "Add.", "expect": "4", "judge": "Right.",
    "evaluator": "check evaluator model", "write_tests": "0 2", "lang": "python",
    "target": "double", "check_timeout": "2.5", "sandbox": "auto off", "allow_read": ".",
    "tools": "tool", "docs": "pages",
    "env": "world household household:easy,3 household:heat shop:12",
    "max_steps": "2", "actor": "direct cot react tot actor", "reflector": "reflector",
    "prompts": "prompts", "start_from": "draft", "strategy": STRATEGIES, "breadth": "3",
    "depth": "2", "memory": "notes", "memory_size": "0", "recall": "1", "reflector_model": "m",
    "judge_model": "m", "escalate": "m", "temperature": "0 0.5",
    "effort": "none minimal low medium high xhigh max", "max_tokens": "50", "max_cost": "$1.5",
    "max_calls": "3", "max_time": "60", "price": "2,10",
}  # fmt: skip
CELL_ONLY = ["--pause", "--out run", "--keep-going", "--no-bind", "--fresh"]
CONFIG_ONLY = {
    "sandbox": ["strict"], "base_url": ["http://localhost/v1"], "out": ["run"],
    "pause": [True], "keep_going": [True], "no_bind": [True], "fresh": [True],
}  # fmt: skip
# What an option needs beside it, in order to make sense.
BESIDE = {
    "max_steps": {"tools": "tool"}, "actor react": {"tools": "tool"}, "depth": {"actor": "tot"},
    "breadth": {"actor": "tot"}, "evaluator model": {"env": "world"}, "max_cost": {"price": "2,10"},
    "start_from": {"expect": "4"}, "actor actor": {"expect": "4"},
}  # fmt: skip
FOR_PROMPTS = """trials temperature effort max_tokens price remember memory memory_size escalate
max_cost max_calls max_time"""
FOR_CODE = ("write_tests", "target", "check_timeout", "sandbox", "allow_read")
STORED_EVENTS = """run_started continued branch_left trial_started model_asked call_retried
model_replied reply_discarded tests_written tests_edited world_opened action_begun observed acted
example_tried judged rejudged reflected typed memory_edited hidden_judged ablated noted run_ended"""


class Parts:
    """A user's own model, actor, evaluator and reflector, which keep what they are given."""

    def __init__(self, reply=None):
        self.reply, self.given = reply, {}

    async def complete(self, request):
        self.given.setdefault("request", request)
        if self.reply is None:
            raise RuntimeError("This is far enough.")
        return reflexnb.Reply(text=self.reply(request))

    async def act(self, assignment):
        self.given["assignment"] = assignment
        return "5"

    async def evaluate(self, submission):
        self.given["submission"] = submission
        return False

    async def reflect(self, failure):
        self.given["failure"] = failure
        return "Add again."


class World:
    def reset(self):
        return "A room."

    def step(self, action):
        return f"You {action}.", 0, False


def tool(text: str) -> str:
    """Gives the text back."""
    return text


def objects():
    def only(method):
        return type("Part", (), {method: getattr(Parts, method), "given": {}})()

    return {
        "m": Parts(), "check": lambda answer: False, "evaluator": only("evaluate"), "tool": tool,
        "actor": only("act"), "reflector": only("reflect"), "pages": {"Sums": "2 + 2 = 4"},
        "world": World(), "prompts": {"actor": "{task} {memory}"}, "draft": "5",
        "notes": reflexnb.Memory(),
    }  # fmt: skip


def present(what, names):
    return {f"{what} {name}": True for name in names}


def signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    yield f"{name} is async", inspect.iscoroutinefunction(function)
    yield f"{name} requires", [p.name for p in named if p.default is p.empty]
    for position, p in enumerate(parameters):
        if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD):
            yield f"{name} argument {position}", p.name
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            default = "required" if p.default is p.empty else repr(p.default)
            yield f"{name}({p.name}=)", re.sub(r"^(\w+)\(.*", r"a \1", default)
        if p.kind is p.VAR_KEYWORD:
            yield f"{name}(**)", True


def members(name, value):
    """An object's public attributes, and the signatures of its methods."""
    for member in (each for each in dir(value) if not each.startswith("_")):
        part = getattr(value, member)
        if inspect.ismethod(part):
            yield from signature(f"{name}.{member}", part)
        else:
            yield f"{name}.{member}", True


def names():
    yield from present("__all__", reflexnb.__all__).items()
    for name in reflexnb.__all__:
        value = getattr(reflexnb, name)
        is_built = dataclasses.is_dataclass(value) or name in ("Memory", "ScriptedModel")
        if inspect.isfunction(value) or is_built:
            yield from signature(name, value)
    for role, method in [
        ("Model", "complete"), ("Actor", "act"), ("Evaluator", "evaluate"), ("Reflector", "reflect")
    ]:  # fmt: skip
        lone = type("Part", (), {method: getattr(Parts, method)})()
        yield f"{role} needs only {method}", isinstance(lone, getattr(reflexnb, role))
    yield "Unsolved is a ReflexionError", issubclass(reflexnb.Unsolved, reflexnb.ReflexionError)
    yield "ReflexionError.run", reflexnb.ReflexionError("x").run
    yield "Memory is a list", list(map(str, reflexnb.Memory(["a", "b"])[::-1]))
    yield from members("Memory", reflexnb.Memory())
    yield from members("ScriptedModel", reflexnb.ScriptedModel([]))


def records():
    parts = Parts(lambda request: "def double(x): return x")
    stuck = reflexnb.solve(QUESTION, model=parts, actor=parts, evaluator=parts, reflector=parts)
    code = reflexnb.solve(CODE, model=parts, trials=1)
    counter = iter(range(99))
    acting = Parts(lambda request: f"Action: wait {next(counter)}")
    world = reflexnb.solve("Wait.", model=acting, env=World(), trials=1)
    request, given = parts.given["request"], parts.given
    held = {
        "Run": stuck, "trial": stuck.trials[0], "reflection": stuck.memory[0], "usage": code.usage,
        "trajectory": code.trials[0].trajectory, "verdict": code.trials[0].verdict,
        "check": code.trials[0].verdict.checks[0], "step": world.trials[0].trajectory.steps[0],
        "request": request, "message": request.messages[0], "progress": request.progress,
        "assignment": given["assignment"], "remedy": given["assignment"].remedy,
        "task": given["assignment"].task, "submission": given["submission"],
        "failure": given["failure"], "reply": reflexnb.Reply(text=""),
        "Ablation": stuck.ablate(stuck.memory[0], repeats=1),
    }  # fmt: skip
    for name, value in held.items():
        assert value is not None, name
        yield from members(name, value)
    reflexnb.solve(
        "Is {n} odd?", model=parts, actor=parts, expect="no", trials=1, variables={"n": 2}
    )
    yield from members("input", given["assignment"].task.inputs[0])
    yield from present("Run.to_frame()", stuck.to_frame().columns).items()
    yield from present("saved output", stuck._repr_mimebundle_()).items()
    yield "default trials", len(stuck.trials)
    yield "default memory size", stuck.memory.size
    yield "default max_steps", len(world.trials[0].trajectory.steps)


def events():
    """Found by looking through what is loaded, since no public name leads to them."""
    modules = [module for name, module in sys.modules.items() if name.startswith("reflexnb.")]
    for kind in {x for module in modules for x in vars(module).values() if inspect.isclass(x)}:
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        if isinstance(name := getattr(kind, "type", None), str) and name in STORED_EVENTS.split():
            yield from present(f"event {name}", (field.name for field in fields)).items()
            missing = dataclasses.MISSING
            needed = (f.name for f in fields if f.default is f.default_factory is missing)
            yield f"event {name} requires", sorted(needed)


def keys(path, value):
    for key, part in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}", True
        yield from keys(f"{path}.{key}", part[0] if isinstance(part, list) and part else part)


def experiments():
    model = Parts(lambda request: "Answer: 5")
    tasks = [{"task": QUESTION, "expect": "4"}]
    result = reflexnb.experiment(tasks, model=model, trials=2, price=(2, 10))
    yield from members("experiment result", result)
    yield from keys("experiment JSON", result.to_dict())
    result.to_csv("rows.csv")
    header = Path("rows.csv").read_text("utf-8-sig").splitlines()[0]
    yield from present("experiment CSV", header.split(",")).items()
    yield from present("experiment frame", result.to_frame().columns).items()


def uses():
    """Each way to use an option: its label, a task that it suits, and the options to pass."""
    for name, values in VALUES.items():
        for value in values.split():
            beside = BESIDE.get(f"{name} {value}") or BESIDE.get(name, {})
            task = CODE if name in FOR_CODE else QUESTION
            yield name, value, task, {"model": "m", **beside, name: value}


def outcome(model, attempt, /, *arguments, **options):
    """An option is accepted if the run gets as far as the model, which notes its settings."""
    try:
        attempt(*arguments, **options)
    except Exception as error:
        if "request" not in model.given:
            return f"refused: {error}"
    request = model.given["request"]
    return ["accepted", request.temperature, request.effort, request.max_tokens]


def keywords():
    for name, value, task, options in uses():
        known = objects()
        passed = {option: known.get(each, each) for option, each in options.items()}
        yield f"solve({name}={value})", outcome(known["m"], reflexnb.solve, task, **passed)
    for name in FOR_PROMPTS.split():
        value = objects().get(word := VALUES[name].split()[-1], word)
        model, options = Parts(), {"price": "2,10", name: value}
        tried = outcome(
            model,
            reflexnb.optimize_prompt,
            "Go.",
            {"a": "b", "c": "d"},
            model=model,
            fresh=True,
            **options,
        )
        yield f"optimize_prompt({name}={word})", tried


def flag(name):
    return "--" + name.replace("_", "-")


def printed(attempt, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        attempt(*arguments)
    return output.getvalue()


def commands():
    [entry] = entry_points(group="console_scripts", name="reflexnb")
    for command in ("lab", "solve", "experiment", "show", "serve", "doctor"):
        text = printed(entry.load(), [command, "--help"])
        flags = re.findall(r"^ {2,4}(?:-\w, )?(--[a-z-]+)", text, re.MULTILINE)
        yield from present(f"reflexnb {command}", flags).items()


def magics():
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "reflexnb")

    def cell(line, task):
        shell.user_ns.update(objects())
        return outcome(shell.user_ns["m"], shell.run_cell_magic, "reflexion", line, task)

    for name, value, task, options in uses():
        line = " ".join(f"{flag(option)} {each}" for option, each in options.items())
        yield f"%%reflexion {flag(name)} {value}", cell(f"--fresh {line}", task)
    for line in CELL_ONLY:
        yield f"%%reflexion m {line}", cell(f"m {line}", f"Is it {line}?")
    yield from subcommands(shell)
    [config] = (each for each in shell.configurables if type(each).__name__ == "Reflexion")
    for name in config.trait_names(config=True):
        for word in [*VALUES.get(name, "").split(), *CONFIG_ONLY.get(name, [])]:
            value = shell.user_ns["value"] = objects().get(word, word)
            shell.run_line_magic("config", f"Reflexion.{name} = value")
            held = getattr(config, name)
            yield f"%config Reflexion.{name} = {word}", isinstance(held, type(value))


def subcommands(shell):
    shell.user_ns["m"] = Parts(lambda request: "Answer: 4")
    run = reflexnb.solve(QUESTION, expect="4", remember="Carry the one.", model=shell.user_ns["m"])
    lesson = printed(shell.run_line_magic, "reflexion", "library carry").split()[0]
    shell.run_cell("1 / 0", store_history=True)
    for line in [
        "help", "models", "runs", "show", "show RUN", "ablate RUN 1 1 --model m", "library",
        "forget ID", "fork RUN 1 --model m", "resume RUN --model m",
        "fix m --trials 1 --keep-going", "delete RUN",
    ]:  # fmt: skip
        typed = line.replace("RUN", shlex.quote(run.id)).replace("ID", lesson)
        try:
            shell.run_line_magic("reflexion", typed)
            yield f"%reflexion {line}", "works"
        except Exception as error:
            yield f"%reflexion {line}", f"refused: {error}"


def lab_extension():
    """Users' keyboard shortcuts name the commands, and their settings files name the settings."""
    built = Path(reflexnb.__file__).parents[1] / "labextension/prebuilt"
    code = "".join(path.read_text("utf-8") for path in built.glob("static/*.js"))
    ids = set(re.findall(r"""["'`](reflexnb:[a-z]+-[a-z-]+|reflexnb:plugin)["'`]""", code))
    yield from present("Lab", ids).items()
    schema = json.loads((built / "schemas/reflexnb/plugin.json").read_text("utf-8"))
    for name, setting in schema["properties"].items():
        yield f"Lab setting {name}", [setting["type"], setting["default"]]


if __name__ == "__main__":
    # The magics come last: once there is a shell, experiments show themselves in it.
    groups = (names, records, experiments, keywords, events, commands, lab_extension, magics)
    with contextlib.redirect_stdout(sys.stderr):
        facts = {fact: value for group in groups for fact, value in group()}
    lines = (f"{json.dumps(fact)}: {json.dumps(facts[fact])}" for fact in sorted(facts))
    print("{\n" + ",\n".join(lines) + "\n}")
