"""Equal tuning for every RUL method: twelve candidates, on the same bearings and seeds."""

from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from bearing_tf.experiments.rul import METHODS, Case, compare
from bearing_tf.experiments.sweep import Row, combinations, sweep

CANDIDATES: dict[str, dict[str, list]] = {
    "tr-cnn": {
        "lambda_adaptation": [1.0, 3.0, 10.0],
        "lambda_classification": [0.03, 0.1],
        "gain_spread": [0.15, 0.4],
    },
    "cnn": {
        "learning_rate": [1e-3, 3e-3, 1e-2],
        "lambda_regularization": [1e-3, 1e-2],
        "gain_spread": [0.15, 0.4],
    },
    "svr": {"c": [0.01, 0.1, 1.0], "gamma": [0.01, 0.1], "relative": [True, False]},
    "hi": {"smoothing": [1, 3, 9], "channel": [None, 0], "relative": [True, False]},
}


def tune(cases: Sequence[Case], seeds: Iterable[int], *, resume: bool = False) -> pd.DataFrame:
    """Score every candidate. The lowest mean `mse_degradation` is each method's default."""
    grid = combinations(case=range(len(cases)), seed=seeds)
    return sweep(_tune_once, cases, grid, resume=resume)


def _tune_once(cases: Sequence[Case], case: int, seed: int) -> list[Row]:
    candidates = {
        f"{method} {settings}": partial(METHODS[method], **settings)
        for method, choices in CANDIDATES.items()
        for settings in combinations(**dict(sorted(choices.items())))
    }
    table = compare([cases[case]], candidates, [seed])
    table[["method", "settings"]] = table.method.str.split(n=1, expand=True)
    return table[["bearing", "method", "settings", "seed", "mse_degradation"]].to_dict("records")
