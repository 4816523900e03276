"""The imports that a model most often forgets. Only names with one usual meaning are listed."""

import ast
import importlib
import importlib.util

from reflexnb.sandbox.names import called_name

_STANDARD_MODULES = (
    "bisect calendar collections copy csv datetime decimal fractions functools hashlib heapq "
    "itertools json math operator random re statistics string textwrap time unicodedata"
)
_OTHER_MODULES = {
    "np": ("numpy", "import numpy as np"),
    "pd": ("pandas", "import pandas as pd"),
    "scipy": ("scipy", "import scipy"),
    "stats": ("scipy", "from scipy import stats"),
}
_CALLABLES = {
    "bisect": "bisect_left bisect_right insort",
    "collections": "defaultdict deque namedtuple",
    "copy": "deepcopy",
    "dataclasses": "dataclass",
    "datetime": "date datetime timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "functools": "cmp_to_key lru_cache partial reduce wraps",
    "heapq": "heapify heappop heappush nlargest nsmallest",
    "itertools": "accumulate chain combinations groupby islice pairwise permutations zip_longest",
    "math": "ceil factorial floor gcd hypot isclose isqrt lcm prod sqrt",
    "operator": "attrgetter itemgetter",
    "pathlib": "Path",
    "scipy.stats": "chi2_contingency f_oneway kurtosis linregress mannwhitneyu normaltest pearsonr "
    "shapiro skew spearmanr ttest_1samp ttest_ind ttest_rel zscore",
    "sklearn.cluster": "KMeans",
    "sklearn.ensemble": "RandomForestClassifier RandomForestRegressor",
    "sklearn.linear_model": "LinearRegression LogisticRegression",
    "sklearn.metrics": "accuracy_score confusion_matrix f1_score mean_absolute_error "
    "mean_squared_error r2_score root_mean_squared_error",
    "sklearn.model_selection": "cross_val_score train_test_split",
    "sklearn.preprocessing": "LabelEncoder MinMaxScaler OneHotEncoder StandardScaler",
}
_HOMES = {name: module for module, names in _CALLABLES.items() for name in names.split()}


def import_for(name: str, tree: ast.Module) -> str:
    """The statement that imports `name` as the code uses it, or "" if none is known to."""
    nodes = list(ast.walk(tree))
    attributes = [x.attr for x in nodes if isinstance(x, ast.Attribute) and _is(x.value, name)]
    if attributes and name in _STANDARD_MODULES.split():
        # `string.lower()` is a variable that is missing, and `datetime.now()` is the class.
        if all(hasattr(importlib.import_module(name), each) for each in attributes):
            return f"import {name}"
        return "from datetime import datetime" if name == "datetime" else ""
    if attributes and name in _OTHER_MODULES:
        package, line = _OTHER_MODULES[name]
        return line if _is_installed(package) else ""
    decorators = (each for node in nodes for each in getattr(node, "decorator_list", ()))
    is_called = any(called_name(x) == name for x in nodes) or any(_is(x, name) for x in decorators)
    if is_called and name in _HOMES and _is_installed(_HOMES[name]):
        return f"from {_HOMES[name]} import {name}"
    return ""


def _is(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _is_installed(module: str) -> bool:
    return importlib.util.find_spec(module.partition(".")[0]) is not None
