"""Equal tuning for every RUL method: twelve candidates, on the same bearings and seeds.

The TR-CNN's twelve are six settings, each with and without shrinkage. Both variants share the best.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd
from sklearn.model_selection import ParameterGrid

from bearing_tf.experiments.rul import METHODS, Case, compare
from bearing_tf.experiments.sweep import Row, sweep

CANDIDATES: dict[str, dict[str, list]] = {
    "tr-cnn": {
        "lambda_adaptation": [1.0, 3.0, 10.0],
        "shrinkage": [True, False],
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
    grid = ParameterGrid({"method": [*CANDIDATES], "seed": [*seeds]})
    return sweep(_tune_once, cases, grid, resume=resume)


def best_candidates(table: pd.DataFrame) -> dict[str, str]:
    """Each method's settings with the lowest mean, over bearings, of the MSE. None may diverge."""
    errors = table.pivot_table("mse_degradation", ["method", "settings"], "bearing")
    return dict(errors.mean(axis=1, skipna=False).groupby("method").idxmin().tolist())


def chosen_inside_folds(table: pd.DataFrame) -> pd.DataFrame:
    """For each bearing, only the rows of the candidates that are best on all the other bearings."""
    folds = []
    for bearing, rows in table.groupby("bearing"):
        best = best_candidates(table[table.bearing != bearing])
        folds.append(rows[rows.settings == rows.method.map(best)])
    return pd.concat(folds, ignore_index=True)


def _tune_once(cases: Sequence[Case], method: str, seed: int) -> list[Row]:
    candidates = {
        str(settings): partial(METHODS[method], **settings)
        for settings in ParameterGrid(CANDIDATES[method])
    }
    table = compare(cases, candidates, [seed])
    table = table.assign(settings=table.method, method=method)
    return table[["bearing", "method", "settings", "seed", "mse_degradation"]].to_dict("records")
