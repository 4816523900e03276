import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb.actors.extraction import NoCode
from reflexnb.actors.file_replies import FileReplies
from reflexnb.core import patches
from reflexnb.core.records import Reply
from reflexnb.core.secrets import Secrets
from tests.support.scripts import fenced

OLD = '''\
"""Shapes."""
import math


def area(r):
    return math.pi * r


class Box:
    def width(self):
        return 1

    def height(self):
        return 1
'''
WRONG, RIGHT = "    return math.pi * r", "    return math.pi * r * r"
NEW = OLD.replace(WRONG, RIGHT)
AREA = f"def area(r):\n{RIGHT}"


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"


def after(reply, old=OLD, name="shapes.py", request="Fix it."):
    patch = FileReplies({name: old}, request).read(Reply(text=reply))
    file = patches.SourceFile(name=name, path=name, data=old.encode())
    return patches.apply(patch, [file], Secrets())[name].decode()


@pytest.mark.parametrize(
    "reply",
    [
        fenced(NEW.strip()),
        f"**shapes.py**\n```\n{NEW}```\nRun it:\n```bash\npytest\n```",
        fenced(f"# shapes.py\n{NEW.strip()}"),
        f"```python\n{NEW}",
        fenced(AREA),
        fenced(f"import math\n\n{AREA}\n\n# ... rest of the file unchanged\nprint(area(2))"),
        f"It was:\n{fenced(f'def area(r):{chr(10)}{WRONG}')}\nNow:\n{fenced(AREA)}",
        f"shapes.py\n{edit(WRONG, RIGHT)}",
        fenced(edit(WRONG.strip(), RIGHT.strip())),
        edit("pi * r", "pi * r * r"),
        f"SEARCH:\n{fenced(WRONG)}\nREPLACE:\n{fenced(RIGHT)}",
        f"```diff\n--- a/shapes.py\n+++ b/shapes.py\n@@ -1 +1 @@\n-{WRONG}\n+{RIGHT}\n```",
    ],
)
def test_the_ways_that_models_write_one_change(reply):
    assert after(reply) == NEW


@pytest.mark.parametrize("heading", ["", "class Box:\n"])
def test_a_method_alone_replaces_that_method(heading):
    reply = fenced(f"{heading}    def height(self):\n        return 2")
    assert after(reply) == OLD.removesuffix("1\n") + "2\n"


def test_a_definition_is_removed_only_on_request():
    rest = OLD.replace(f"def area(r):\n{WRONG}\n\n\n", "")
    assert after(fenced(rest.strip()), request="Remove area().") == rest
    with pytest.raises(NoCode, match="changes nothing"):
        after(fenced(rest.strip()))


def test_a_script_that_renames_a_variable_is_a_whole_file():
    assert after(fenced("y = 2\nprint(y)"), "x = 1\nprint(x)\n") == "y = 2\nprint(y)\n"


def test_a_file_may_hold_a_fence():
    new = "# Use\n```sh\nmake all\n```\nDone.\n"
    assert after(f"```markdown\n{new}```", "# Use\n", "README.md") == new


@pytest.mark.parametrize(
    ("reply", "feedback"),
    [
        (edit("return 7", "return 8"), "is not in shapes.py"),
        (edit("        return 1", "        return 2"), "matches 2 places"),
        (f"tests/test_shapes.py\n{fenced('pass')}", "and not tests/test_shapes.py"),
        ("Square the radius.", "held no file"),
        (fenced("print(1)"), "only some lines"),
    ],
)
def test_an_unusable_reply_is_feedback(reply, feedback):
    with pytest.raises(NoCode, match=feedback):
        after(reply)


LINES = st.lists(st.sampled_from(["", "a", "b", "-- a/x", "++ b/x", "@@ -1 +1 @@", " ", "\f"]))


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_diff_gives_back_the_new_text(old, new, ending):
    old, new = ("".join(f"{line}\n" for line in ["top", *lines]) for lines in (old, new))
    file = patches.SourceFile(name="x", path="x", data=old.replace("\n", ending).encode())
    patched = patches.apply(patches.diff({"x": old}, {"x": new}), [file], Secrets())
    assert patched["x"] == new.replace("\n", ending).encode()
