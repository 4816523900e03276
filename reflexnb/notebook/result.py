"""Shows a computed result beneath its run, as Jupyter shows the last line of a cell."""

import sys

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from reflexnb.sandbox import drawings


def show_result(shell: InteractiveShell, value: object, as_printed: bool) -> None:
    """The display hook also makes it `_` and `Out[n]`, so that a later cell can name it."""
    values = value if type(value) is list else [value]
    figures = [each for each in values if drawings.is_matplotlib_figure(each)]
    for figure in figures if "matplotlib.pyplot" in sys.modules else ():
        sys.modules["matplotlib.pyplot"].close(figure)  # Or it would be shown a second time.
    if as_printed:
        print(value)
    elif len(figures) > 1:
        display(*figures)
    else:
        shell.displayhook(value)
