"""Kept only until experiments/planning.py reads `Profile.concurrency`."""

from reflexnb.models.chat_completions import ChatCompletionsModel


class SharedModel(ChatCompletionsModel):
    pass
