"""The tasks that come with reflexnb."""

import tomllib
from importlib.resources import files

from reflexnb.experiments.tasks.rows import Row


def starter_rows() -> list[Row]:
    text = (files(__package__) / "starter.toml").read_text(encoding="utf-8")
    return [
        Row(values={"id": id_, **task}, number=number, where=f"starter, {id_}")
        for number, (id_, task) in enumerate(tomllib.loads(text).items(), 1)
    ]
