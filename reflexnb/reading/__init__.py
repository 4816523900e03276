"""Turns options, a cell's text and variables into a task with its checks, inputs and targets."""
