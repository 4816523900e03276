"""Evaluators: the ways in which an attempt gets its verdict."""
