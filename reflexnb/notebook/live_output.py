"""A cell's output: a live widget while work goes on, replaced by saved output at the end."""

import time
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import DisplayHandle, display

from reflexnb.notebook.front_end import shows_widgets

HELLO_SECONDS = 5.0
HELLO_SECONDS_IF_EXPECTED = 30.0
"""For a front end that shows widgets. VS Code and Colab may first have to download their code."""


class Widget(Protocol):
    answered: bool

    def close(self) -> None: ...

    def _repr_mimebundle_(self) -> Any: ...


W = TypeVar("W", bound=Widget)


class LiveOutput(Generic[W]):
    """One output slot. If `show` is never called, it only displays the saved output."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.patience = HELLO_SECONDS_IF_EXPECTED if shows_widgets(shell) else HELLO_SECONDS
        self.widget: W | None = None
        self._handle: DisplayHandle | None = None
        self._answer_deadline = 0.0

    def show(
        self, widget: W, bundle: dict[str, Any] | None, metadata: dict[str, Any], **settings: Any
    ) -> None:
        """With a `bundle`, that is displayed, and the widget serves only to carry messages."""
        self.widget = widget
        # display(widget) would lose the display id in ipywidgets 7, which Colab has.
        data, own = (bundle, {}) if bundle else widget._repr_mimebundle_()
        self._handle = display(data, raw=True, metadata=own | metadata, **settings)
        self._answer_deadline = time.monotonic() + self.patience

    def update(self, bundle: dict[str, Any], **settings: Any) -> None:
        if self._handle:
            self._handle.update(bundle, raw=True, **settings)

    @property
    def is_answered(self) -> bool:
        return bool(self.widget and self.widget.answered)

    @property
    def needs_text(self) -> bool:
        """No view has answered, and none is still expected to."""
        return not self.is_answered and time.monotonic() >= self._answer_deadline

    def withdraw(self, notice: str) -> None:
        """Replace the widget with a notice. Call it before input(), which buttons cannot answer."""
        if self.widget:
            self.replace({"text/plain": notice})

    def replace(self, bundle: dict[str, Any], **settings: Any) -> None:
        """Show `bundle` and close the widget, which would hide it in a reopened notebook."""
        show: Callable[..., object] = self._handle.update if self._handle else display
        show(bundle, raw=True, **settings)
        self.close()

    def close(self) -> None:
        if self.widget:
            self.widget.close()
            self.widget = None
