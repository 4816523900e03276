import io

from reflexnb.core.events import Waiting
from reflexnb.views.progress import WaitsOnly


class Terminal(io.StringIO):
    def isatty(self):
        return True


def download(out):
    show = WaitsOnly(out)
    for thousandths in range(1001):
        show(Waiting(message="Downloading", fraction=thousandths / 1000))
    return out.getvalue()


def test_a_log_gets_a_handful_of_whole_lines():
    lines = download(io.StringIO()).splitlines()
    assert [line.split()[-1] for line in lines] == ["0%", "25%", "50%", "75%", "100%"]


def test_a_terminal_gets_one_line_that_is_redrawn():
    drawn = download(Terminal())
    assert (drawn.count("\r"), drawn.count("\n"), drawn[-5:]) == (100, 1, "100%\n")
