"""A cell's output while work goes on: a widget, which gives way to what is saved."""

import time
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import DisplayHandle, display

from reflexnb.notebook.front_end import has_extension

HELLO_SECONDS = 5.0
HELLO_SECONDS_WITH_EXTENSION = 30.0
"""That page can show widgets, so its silence means only a slow network or machine."""


class Widget(Protocol):
    answered: bool

    def close(self) -> None: ...


W = TypeVar("W", bound=Widget)


class LiveOutput(Generic[W]):
    """Until `show` is called it has no widget, and only ever displays what is saved."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.patience = HELLO_SECONDS_WITH_EXTENSION if has_extension(shell) else HELLO_SECONDS
        self.widget: W | None = None
        self._handle: DisplayHandle | None = None
        self._patient_until = 0.0

    def show(self, widget: W, **settings: Any) -> None:
        self.widget, self._handle = widget, display(widget, **settings)
        self._patient_until = time.monotonic() + self.patience

    @property
    def is_answered(self) -> bool:
        return bool(self.widget and self.widget.answered)

    @property
    def needs_text(self) -> bool:
        """No view has answered, and none is still expected to."""
        return not self.is_answered and time.monotonic() >= self._patient_until

    def withdraw(self, notice: str) -> None:
        """Before an input(), which the widget's buttons could not end."""
        if self.widget:
            self.replace({"text/plain": notice})

    def replace(self, bundle: dict[str, Any], **settings: Any) -> None:
        """The widget must go, or it would outrank the bundle in a reopened notebook."""
        show: Callable[..., object] = self._handle.update if self._handle else display
        show(bundle, raw=True, **settings)
        self.close()

    def close(self) -> None:
        if self.widget:
            self.widget.close()
            self.widget = None
