"""Equal tuning for every RUL method: twelve candidates, on the same bearings and seeds."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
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
    """Score every candidate. `best_candidates` of this table are the methods' defaults."""
    grid = combinations(case=range(len(cases)), seed=seeds)
    return sweep(_tune_once, cases, grid, resume=resume)


def best_candidates(table: pd.DataFrame) -> dict[str, str]:
    """Each method's settings with the lowest geometric mean, over bearings, of the MSE.

    A plain mean is ruled by the bearings that no method can predict, and so picks the candidate
    that strays least from 0.5.
    """
    errors = table.pivot_table("mse_degradation", ["method", "settings"], "bearing")
    return dict(np.log(errors).mean(axis=1).groupby("method").idxmin().tolist())


def _tune_once(cases: Sequence[Case], case: int, seed: int) -> list[Row]:
    candidates = {
        f"{method} {settings}": partial(METHODS[method], **settings)
        for method, choices in CANDIDATES.items()
        for settings in combinations(**dict(sorted(choices.items())))
    }
    table = compare([cases[case]], candidates, [seed])
    table[["method", "settings"]] = table.method.str.split(n=1, expand=True)
    return table[["bearing", "method", "settings", "seed", "mse_degradation"]].to_dict("records")
