"""Calling models: the provider table, profiles, API adapters, retries, budgets and prices."""
