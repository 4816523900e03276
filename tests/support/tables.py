import pandas as pd

import reflexnb
from tests.support.scripts import fenced

ACCEPTED = "Reason: It is right.\nScore: 10\nVerdict: pass"
REJECTED = "Reason: It is the wrong column.\nScore: 2\nVerdict: fail"


def passengers():
    return pd.DataFrame(
        {
            "pclass": [1, 1, 2, 3, 3, 3],
            "fare": [80.0, 60.0, 20.0, 8.0, 7.0, 9.5],
            "age": [40.0, None, 30.0, 20.0, None, 24.0],
            "survived": [1, 0, 1, 0, 0, 1],
        }
    )


def ask(task, *replies, variables=None, **options):
    """The run and its model. A reply that begins with `>` is code, and gets a fence."""
    model = reflexnb.ScriptedModel(
        [fenced(reply[1:]) if reply.startswith(">") else reply for reply in replies]
    )
    variables = {"df": passengers()} if variables is None else variables
    options.setdefault("trials", 1)
    return reflexnb.solve(task, model=model, variables=variables, **options), model


def sent(request):
    return "\n".join([request.system, *(message.content for message in request.messages)])
