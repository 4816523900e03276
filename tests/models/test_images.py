import base64
import io
import json
import os
import re
from pathlib import Path

import pytest
from IPython import display
from matplotlib.figure import Figure
from PIL import Image

import reflexnb
from reflexnb import ReflexionError, Reply, ScriptedModel
from tests.support.provider import MODELS, Status, Stream
from tests.support.scripts import fenced, solve

RED, WHITE = (255, 0, 0), (255, 255, 255)
WIDTH = "Set `width` to the width of {img}.\n\nassert width == 40"
COMPUTED = fenced("width = img.width")


def red(size=(40, 20)):
    return Image.new("RGB", size, RED)


def ask(model, task="What colour is {img}?", img=None, **options):
    variables = {"img": red() if img is None else img}
    return reflexnb.solve(task, model=model, variables=variables, **{"expect": "red", **options})


def shown(task="What colour is {img}?", img=None):
    model = ScriptedModel(["red"])
    ask(model, task, img)
    return {each.name: Image.open(io.BytesIO(each.data)) for each in model.requests[0].images}


def sent(body):
    found = re.findall(r'(?:"data": "|;base64,)([\w+/=]+)', json.dumps(body))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def text_of(run):
    return " ".join(run._repr_mimebundle_()["text/plain"].split())


class Blind:
    def __init__(self, reply):
        self.reply, self.requests = reply, []

    async def complete(self, request):
        self.requests.append(request)
        return Reply(text=self.reply)


@pytest.mark.parametrize(
    ("model", "size"), list(zip(MODELS, [(2576, 644), (2048, 512), (1568, 392)], strict=True))
)
def test_each_api_gets_the_image_in_its_format_and_within_its_limits(provider, model, size):
    provider.script = ["It is red.", "Reason: Yes.\nScore: 9\nVerdict: pass"]
    run = ask(model, img=red((4000, 1000)), expect=None)
    assert run.solved
    assert f"scaled from 4000 x 1000 to {size[0]} x {size[1]}" in text_of(run)
    for body in provider.requests:  # The judge's task comes after its examples.
        label, image, words, *_ = body.get("input", body.get("messages"))[-1]["content"]
        [picture] = sent(body)
        assert (picture.size, picture.getpixel((0, 0))) == (size, RED)
        assert (label["text"], words["text"][:11]) == ("The image img:", "What colour")
        data = re.search(r"iVBOR[\w+/=]+", str(image))[0]
        url, source = f"data:image/png;base64,{data}", {"media_type": "image/png", "data": data}
        assert (label["type"], image) == {
            "anthropic": ("text", {"type": "image", "source": {"type": "base64", **source}}),
            "openai": ("input_text", {"type": "input_image", "image_url": url, "detail": "high"}),
            "compatible": ("text", {"type": "image_url", "image_url": {"url": url}}),
        }[model.partition(":")[0]]


@pytest.mark.parametrize("model", MODELS[:2])
def test_the_image_stays_with_the_task_while_tools_are_called(provider, model):
    provider.script = [Stream("", calls=[("Search", {"query": "a"})]), "red"]
    assert ask(model, docs={"a": "Text."}).solved
    task = provider.requests[1].get("input", provider.requests[1].get("messages"))[0]
    assert len(sent(task)) == len(sent(provider.requests[1])) == 1


def test_figures_files_and_lists_are_images_too():
    figure = Figure(facecolor="red")
    axes = figure.add_subplot()
    red().save("a b.JPG", quality=100)
    for name in ("p1.png", "p2.png"):
        red().save(name)
    for value in (figure, axes, display.Image("p1.png")):
        assert shown(img=value)["img"].getpixel((0, 0)) == RED
    assert list(shown(img=[red(), red()])) == ["img[0]", "img[1]"]
    assert list(shown(img=Path("p1.png"))) == list(shown(img="p1.png")) == ["p1.png"]
    assert list(shown("Is `a b.JPG` like `p*.png`?")) == ["a b.JPG", "p1.png", "p2.png"]


def test_a_bare_word_sends_nothing_and_says_so():
    model = ScriptedModel(["red"])
    assert "To show it, write {img}" in text_of(ask(model, "What colour is img?"))
    assert not model.requests[0].images


def test_it_arrives_as_a_person_sees_it_and_without_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera"})  # Held upright.
    red().save("phone.jpg", exif=exif)
    [photo] = shown("What is phone.jpg?").values()
    assert (photo.size, dict(photo.getexif())) == ((20, 40), {})
    assert shown(img=Image.new("RGBA", (4, 4)))["img"].getpixel((0, 0)) == WHITE
    for mode in ("P", "CMYK"):
        assert shown(img=red().convert(mode))["img"].getpixel((0, 0)) == RED
    deep = Image.new("I;16", (2, 1), 1000)
    deep.putpixel((1, 0), 60000)
    assert shown(img=deep)["img"].getextrema()[0] == (0, 255)


def test_nothing_stored_holds_the_image():
    noise = Image.frombytes("RGB", (700, 700), os.urandom(3 * 700 * 700))
    model = ScriptedModel(["blue", "Look again.", "red"])
    run = ask(model, img=noise)
    assert [each.images[0].media_type for each in model.requests] == ["image/jpeg"] * 3
    stored = sum(path.stat().st_size for path in Path(".reflexnb/runs").rglob("*.jsonl"))
    assert stored + len(json.dumps(run._repr_mimebundle_())) < 30_000


def test_a_changed_image_is_a_different_run():
    picture, figure = red(), Figure(layout="constrained")
    axes = figure.subplots(1, 2)[0]
    axes.set(title="Sales", ylabel="Units")
    red().save("a.png")
    for task, img, change, reply, expect in [
        ("What is {img}?", picture, lambda: picture.putpixel((0, 0), WHITE), "red", "red"),
        ("What is {img}?", figure, lambda: axes.plot([1, 2]), "red", "red"),
        ("What is a.png?", None, lambda: picture.save("a.png"), "red", "red"),
        (WIDTH, picture, lambda: picture.putpixel((1, 0), WHITE), COMPUTED, None),
    ]:
        runs = []
        for step in (int, int, change):
            step()
            runs.append(ask(ScriptedModel([reply]), task, img, expect=expect, replay=True))
        assert [run.replayed for run in runs] == [False, True, False], task


def test_a_model_that_cannot_see_is_an_error_before_any_call_or_download():
    with pytest.raises(ReflexionError, match=r"cannot see images, and the task is about `img`"):
        ask("local:SmolLM2-360M")
    with pytest.raises(ReflexionError, match="give it `vision = True`"):
        ask(own := Blind("red"))
    own.vision = True
    assert ask(own).solved
    assert [len(each.images) for each in own.requests] == [1]


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, "this model does not support image input"),
        Status(500, "image input is not supported - hint: you may need to provide the mmproj"),
        Status(400, "some-model is not a multimodal model"),
        Status(400, "Image input modality is not enabled for models/gemma-3-1b-it"),
        Status(404, "No endpoints found that support image input"),
    ],
)
def test_a_servers_refusal_says_that_the_model_cannot_see(provider, refusal):
    provider.script = [refusal]
    with pytest.raises(ReflexionError, match=r"cannot see images \(.*\), and the task is about"):
        ask(MODELS[2])
    assert len(provider.requests) == 1


def test_a_server_with_no_system_role_still_gets_the_image(provider):
    provider.script = [Status(400, "System role not supported"), "red"]
    assert ask(MODELS[2], actor="direct").solved
    [message] = provider.requests[1]["messages"]
    assert [part["type"] for part in message["content"]] == ["text", "text", "image_url", "text"]


def test_an_image_that_is_data_for_code_or_a_tool_needs_no_vision(provider):
    run = ask(Blind(COMPUTED), WIDTH, expect=None)
    assert run.value == 40
    assert "cannot see images, so it is not shown `img`" in text_of(run)
    assert ask(Blind("Finish[red]"), tools=[fenced]).solved
    provider.script = [Status(400, "Bad request"), COMPUTED]
    assert ask(MODELS[2], WIDTH, expect=None).solved
    assert [len(sent(body)) for body in provider.requests] == [1, 0]


def test_an_image_that_cannot_be_shown_is_named():
    Path("cut.png").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    with pytest.raises(ReflexionError, match=r"`cut\.png` is not shown .* cannot be read"):
        shown("What is in cut.png?")
    with pytest.raises(ReflexionError, match="one of 21 images, and a task can show 20"):
        shown(img=[red()] * 21)
    task = "Set `size` to the size of cut.png.\n\nassert size == 9"
    run, _ = solve(fenced("size = len(open('cut.png', 'rb').read())"), task=task)
    assert run.solved
    assert "`cut.png` is not shown" in text_of(run)
