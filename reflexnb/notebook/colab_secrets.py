"""Copies API keys from Colab's secrets into the environment, where models and masking find them."""

import os
from importlib import import_module

from reflexnb.models.providers import PROVIDERS

_THEN = "and run `%reload_ext reflexnb`"
_copied: dict[str, str] = {}


def copy_keys() -> None:
    """A key that the person set in the environment is kept. One copied earlier is read again."""
    userdata = import_module("google.colab.userdata")
    names = dict.fromkeys(each.key_variable for each in PROVIDERS if each.key_variable)
    own = [name for name in names if os.environ.get(name, "") not in ("", _copied.get(name))]
    read, refused = [], []
    for name in (name for name in names if name not in own):
        try:
            os.environ[name] = _copied[name] = userdata.get(name)
            read.append(name)
        except userdata.SecretNotFoundError:
            continue
        except userdata.NotebookAccessError:
            refused.append(name)
        except userdata.TimeoutException:  # Every other name would wait as long.
            print("Colab's secrets did not answer. Outside Colab's page, set keys in os.environ.")
            return
    for name in refused:
        print(
            f"{name} is in Colab's secrets, but this notebook may not read it. To use it, "
            f"switch on its Notebook access {_THEN}."
        )
    if read:
        print(f"Read from Colab's secrets: {', '.join(read)}.")
    elif not (own or refused):
        print(f"To use a hosted model, add a secret such as ANTHROPIC_API_KEY {_THEN}.")
