"""One small agent in each library, as a notebook would define it, with only its model scripted.

Each looks up a price in cents, and gives it in dollars only if its instructions mention dollars.
"""

import linecache
from itertools import count

TASK = "What does tea cost?"
LESSON = "Prices come in cents. Answer in dollars."

_SHARED = '''
INSTRUCTIONS = "You work in a shop."
heard = []

def price(item: str) -> int:
    """An item's price."""
    hook()
    return {"tea": 350}[item]

def hook():
    pass

def answer(instructions, seen):
    heard.append(instructions)
    return str(int(seen) / 100) if "dollars" in instructions else str(seen)
'''

LANGGRAPH = """
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

class Script(BaseChatModel):
    model: str
    _llm_type = "script"

    def _generate(self, messages, stop=None, run_manager=None, **settings):
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        calls = [{"name": "price", "args": {"item": "tea"}, "id": "1"}]
        reply = AIMessage("Let me look.", tool_calls=calls, usage_metadata=usage)
        if messages[-1].type == "tool":
            system = " ".join(each.text for each in messages if each.type == "system")
            reply = AIMessage(answer(system, messages[-1].content), usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=reply)])

llm, system = Script(model="first-model"), SystemMessage(INSTRUCTIONS)

def think(state):
    return {"messages": [llm.invoke([system, *state["messages"]])]}

builder = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([price]))
builder.add_edge(START, "think").add_edge("tools", "think")
agent = builder.add_conditional_edges("think", tools_condition).compile(InMemorySaver())
"""

OPENAI_AGENTS = """
from agents import Agent, Model, ModelResponse, Usage, function_tool
from agents.testing import assistant_message, function_call

class Script(Model):
    def __init__(self, model):
        self.model = model

    async def get_response(self, system_instructions, input, *settings, **more):
        call = function_call("price", {"item": "tea"}, call_id="1")
        output = [assistant_message("Let me look."), call]
        if "output" in input[-1]:
            output = [assistant_message(answer(system_instructions, input[-1]["output"]))]
        usage = Usage(requests=1, input_tokens=100, output_tokens=10)
        return ModelResponse(output=output, usage=usage, response_id=None)

    stream_response = None

model = Script(model="first-model")
agent = Agent("Clerk", instructions=INSTRUCTIONS, tools=[function_tool(price)], model=model)
"""

PYDANTIC_AI = """
from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

def script(messages, info):
    parts, last = [TextPart("Let me look."), ToolCallPart("price", {"item": "tea"})], messages[-1]
    if last.parts[-1].part_kind == "tool-return":
        parts = [TextPart(answer(info.instructions, last.parts[-1].content))]
    return ModelResponse(parts, usage=RequestUsage(input_tokens=100, output_tokens=10))

model = FunctionModel(script, model_name="first-model")
agent = Agent(model, instructions=INSTRUCTIONS, tools=[price])
"""

SOURCES = {
    "langgraph": _SHARED + LANGGRAPH,
    "openai-agents": _SHARED + OPENAI_AGENTS,
    "pydantic-ai": _SHARED + PYDANTIC_AI,
}
_cells = count()


def defined(source, **variables):
    """The namespace after a cell has run. Its source can be found, as IPython's can."""
    name, namespace = f"<cell {next(_cells)}>", {"__name__": "__main__", **variables}
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)
    return namespace
