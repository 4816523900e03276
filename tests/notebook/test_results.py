from tests.support.scripts import fenced
from tests.support.tables import ACCEPTED

TABLE = "import pandas as pd\ndf = pd.DataFrame({'n': [1, 2, 6]})"


def test_a_result_is_shown_beneath_its_run_and_binds_no_name(kernel):
    kernel.run(TABLE)
    kernel.script(fenced("twice = df * 2\ntwice"), ACCEPTED)
    for replayed in (False, True):
        result = kernel.run("%%reflexion m --out run\nShow df with each number doubled.")
        assert not result.error
        assert "<table" in result.displays[-1]["text/html"]
        assert kernel.value("(list(run.value.n), run.replayed)") == ([2, 4, 12], replayed)
    assert kernel.value("{'twice', 'answer'} & set(globals())") == set()


def test_a_figure_is_shown_once(kernel):
    kernel.run(TABLE)
    kernel.script(fenced("df.plot()"), ACCEPTED)
    result = kernel.run("%%reflexion m\nPlot df.")
    assert ["image/png" in each for each in result.displays].count(True) == 1


def test_no_bind_loads_no_result(kernel):
    kernel.run(TABLE)
    kernel.script(fenced("df.n.sum()"))
    result = kernel.run("%%reflexion m --no-bind --expect 9\nWhat is the sum of df?")
    assert "Solved" in result.displays[-1]["text/plain"]
