"""How long a decline has left: a linear model of the logarithm of the remaining time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.special

from bearing_tf.rul.monitor.signature import LEVEL

RIDGES = (0.01, 0.03, 0.1)
_LEAST_SPREAD = 0.4  # a few training lives can agree by luck
_QUANTILES = scipy.special.ndtri(np.arange(0.025, 1, 0.05))
_NINETY = scipy.special.ndtri([0.5, 0.05, 0.95])


class Estimate(NamedTuple):
    relative_rul: float
    rul_s: float
    rul_low_s: float
    rul_high_s: float


def rises(contrast: np.ndarray) -> dict[str, float]:
    """How far the log power has risen, from contrasts `(channels, bands, 3)`."""
    level = contrast[..., LEVEL]
    return {
        "mean rise": float(level.mean()),
        "least rise": float(np.sort(level)[:, level.shape[1] // 4].mean()),  # the lower quartile
    }


def decline_features(latest: Sequence[Mapping[str, float]], steps: float) -> dict[str, float]:
    """From the `rises` of a decline's latest snapshots, and its age in steps."""
    means = {name: sum(each[name] for each in latest) / len(latest) for name in latest[-1]}
    return means | {"age": steps, "log age": np.log(steps)}


@dataclass(frozen=True)
class RemainingLife:
    """log(remaining steps + 1) ~ Normal(intercept + Σ weight × feature, spread).

    A step is the usual time between snapshots.

    Attributes:
        intercept, weights, spread: As above.
        ranges: The least and most of each feature in training. It is held within them.
    """

    intercept: float
    weights: dict[str, float]
    spread: float
    ranges: dict[str, list[float]]

    @classmethod
    def fit(
        cls, features: pd.DataFrame, remaining: np.ndarray, life: np.ndarray
    ) -> "RemainingLife":
        """Ridge regression, with equal weight on each life.

        The penalty is the one with the least error on left-out lives, and the spread is that error.
        """
        mean, scale = features.mean(), features.std() + 1e-9
        rows = np.column_stack([np.ones(len(life)), (features - mean) / scale])
        shares, target = 1 / np.bincount(life)[life], np.log1p(remaining)

        def solve(kept: np.ndarray, ridge: float) -> np.ndarray:
            weighted = rows[kept].T * shares[kept] / shares[kept].sum()
            penalty = ridge * np.diag([0.0] + [1.0] * len(mean))
            return np.linalg.solve(weighted @ rows[kept] + penalty, weighted @ target[kept])

        def left_out_error(ridge: float) -> float:
            errors, fold = np.empty(len(life)), life % 20
            for each in np.unique(fold):
                errors[fold == each] = (target - rows @ solve(fold != each, ridge))[fold == each]
            return float(np.sqrt(np.average(errors**2, weights=shares)))

        error, ridge = min((left_out_error(each), each) for each in RIDGES)
        intercept, *weights = solve(life >= 0, ridge)
        slopes = weights / scale
        spread = max(error, _LEAST_SPREAD)
        ranges = features.agg(["min", "max"]).to_dict("list")
        return cls(float(intercept - slopes @ mean), slopes.to_dict(), float(spread), ranges)

    def estimate(self, features: Mapping[str, float], step_s: float) -> Estimate:
        """The mean relative RUL; and the median seconds, with a 90% interval, in whole steps."""
        centre = self.intercept + sum(
            weight * min(max(features[name], self.ranges[name][0]), self.ranges[name][1])
            for name, weight in self.weights.items()
        )
        steps = np.expm1(centre + self.spread * _QUANTILES).clip(0)
        middle, low, high = np.expm1(centre + self.spread * _NINETY).clip(0)
        seconds = step_s * np.array([np.round(middle), np.floor(low), np.ceil(high)])
        return Estimate(float(np.mean(steps / (steps + features["age"]))), *seconds.tolist())
