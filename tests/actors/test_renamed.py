"""Names that the installed libraries have dropped, tried on the libraries themselves."""

import ast

import numpy as np
import pandas as pd
import pytest

from reflexnb.actors import renamed
from tests.support.scripts import attempt

RMSE = "from sklearn.metrics import mean_squared_error\nmean_squared_error(df.a, df.a + 2, {})"


def table():
    return {"df": pd.DataFrame({"a": [1.0, 3.0], "gappy": [5.0, None]})}


def mended(code, has_table=True):
    result = renamed.use_new_names(code, ast.parse(code), has_table)
    return result and result[0]


def test_an_old_argument_costs_no_call_and_is_noted():
    run = attempt("What is the RMSE in df?", RMSE.format("squared=False"), table(), expect="2")
    assert (run.solved, run.value, run.usage.calls) == (True, 2.0, 1)
    shown = " ".join(run._repr_mimebundle_()["text/plain"].split())
    assert "changed `squared=False` to `root_mean_squared_error`, as the installed" in shown


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("metrics.mean_squared_error(df.a, df.a + 2, squared=False)", 2),
        ("preprocessing.OneHotEncoder(sparse=False).fit_transform(df[['a']]).tolist()[0]", [1, 0]),
        ("df.fillna(method='ffill').applymap(lambda x: x * 2).gappy.sum()", 20),
        ("df.gappy[::-1].fillna(\n    method='backfill', limit=1\n).sum()", 10),
        ("[name for name, _ in df.iteritems()]", ["a", "gappy"]),
        ("'é', df.replace(np.NaN, np.Inf).gappy.max()", ("é", np.inf)),
        ("np.product(df.a.astype(np.int)) + np.float('2') + np.float_(1)", 6),
    ],
)
def test_what_fails_with_its_old_name_works_with_its_new_one(code, value):
    from sklearn import metrics, preprocessing

    names = {**table(), "np": np, "metrics": metrics, "preprocessing": preprocessing}
    with pytest.raises((AttributeError, TypeError)):
        eval(code, names)
    assert eval(mended(code), names) == value


@pytest.mark.parametrize(
    "code",
    [
        RMSE.format("squared=wanted"),
        "def mean_squared_error(a, squared): ...\nmean_squared_error(1, squared=False)",
        "six.iteritems(counts)",
        "df.fillna(0)",
        "'np.NaN'  # df.applymap(str)",
    ],
)
def test_other_code_is_left_alone(code):
    assert not mended(code)


def test_a_method_is_left_alone_where_nothing_suggests_pandas():
    assert not mended("grid.applymap(str)", has_table=False)
    assert mended("pd.DataFrame(x).applymap(str)", has_table=False) == "pd.DataFrame(x).map(str)"


def test_an_older_library_keeps_its_old_names(monkeypatch):
    monkeypatch.setattr(renamed.importlib.metadata, "version", lambda package: "1.3.0rc1")
    assert not mended(RMSE.format("squared=False") + "\ndf.applymap(np.float_).iteritems()")
