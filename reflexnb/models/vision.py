"""Decides which of a task's images a role's model is shown, and tells the person."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from reflexnb.core.errors import ModelError, TaskError
from reflexnb.core.images import Image, InputImage
from reflexnb.core.protocols import Model, model_name
from reflexnb.models.http_errors import CannotSee
from reflexnb.models.image_encoding import encoded
from reflexnb.models.profile import profile_of
from reflexnb.models.retries import ModelUnavailable

_PIXELS_PER_TOKEN = 750
# Anthropic takes 5 MB for an image and 32 MB for a request, after base64 has added a third.
_BYTES_FOR_ONE, _BYTES_FOR_ALL = 3_500_000, 14_000_000


@dataclass(kw_only=True)
class TaskImages:
    inputs: tuple[InputImage, ...] = ()
    are_needed: bool = False
    """True if the role has no other way to learn what they show, such as code or a tool."""
    note: Callable[[str], None]
    _shown: dict[tuple[str, int], tuple[Image, ...]] = field(default_factory=dict)
    """By model and context size. --escalate can change one, and a server's answer the other."""
    _blind: set[str] = field(default_factory=set)

    async def for_model(self, model: Model) -> tuple[Image, ...]:
        if not self.inputs or (name := model_name(model)) in self._blind:
            return ()
        if not (profile := profile_of(model)).vision:
            advice = "If it reads request.images, give it `vision = True`. "
            self._do_without(model, "cannot see images", advice * (profile.backend == "own"))
            return ()
        if (key := (name, profile.context_tokens)) not in self._shown:
            images = [await self._prepared(each, model) for each in self.inputs]
            self._shown[key] = tuple(filter(None, images))
        return self._shown[key]

    def take_the_blame(self, model: Model, error: ModelError) -> bool:
        """Whether a failed call should be made again without the images.

        Servers word a refusal in many ways, so images that are not needed are never worth an error.
        """
        if isinstance(error, CannotSee):
            self._do_without(model, f"cannot see images ({error})")
        elif not (self.are_needed or isinstance(error, ModelUnavailable)):
            self._do_without(model, "failed on a request with images")
        return model_name(model) in self._blind

    def _do_without(self, model: Model, why: str, advice: str = "") -> None:
        name, names = model_name(model), ", ".join(f"`{each.name}`" for each in self.inputs)
        if self.are_needed:
            raise ModelError(
                f"{name} {why}, and the task is about {names}. {advice}Choose a model that can "
                "see, or pass --actor code to have code read the image."
            )
        self._blind.add(name)
        self.note(f"{name} {why}, so it is not shown {names}.")

    async def _prepared(self, given: InputImage, model: Model) -> Image | None:
        if given.problem:
            return self._left_out(given, given.problem)
        profile, count = profile_of(model), len(self.inputs)
        in_half_the_context = profile.context_tokens // 2 * _PIXELS_PER_TOKEN // count
        limits = (
            profile.image_side,
            min(profile.image_pixels, in_half_the_context),
            min(_BYTES_FOR_ONE, _BYTES_FOR_ALL // count),
        )
        try:
            image, lost = await asyncio.to_thread(encoded, given, *limits)
        except Exception as error:  # Pillow raises errors of many kinds for a damaged file.
            return self._left_out(given, f"it cannot be read ({error})")
        self.note(f"{model_name(model)} is sent the image `{given.name}`{lost and ', '}{lost}.")
        return image

    def _left_out(self, given: InputImage, why: str) -> Image | None:
        said = f"`{given.name}` is not shown to the model, because {why}."
        if self.are_needed:
            raise TaskError(f"{said} Mend that, or pass --actor code to have code read it.")
        self.note(said)
        return None


def image_tokens(images: Iterable[Image]) -> int:
    """An estimate, by Anthropic's rule. Other providers count fewer."""
    return sum(each.size[0] * each.size[1] // _PIXELS_PER_TOKEN for each in images)
