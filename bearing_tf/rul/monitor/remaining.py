"""How long a decline has left: a linear model of the logarithm of the remaining time."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy.special

from bearing_tf.rul.monitor.signature import LEVEL

RIDGES = (0.01, 0.03, 0.1)
MARGINS = np.arange(0, 0.31, 0.01)
TOLERANCE = 1.03  # times the least error, which the margin may cost
_LEAST_SPREAD = 0.4  # a few training lives can agree by luck
_NINETY = scipy.special.ndtri([0.5, 0.05, 0.95])


class Estimate(NamedTuple):
    relative_rul: float
    rul_s: float
    rul_low_s: float
    rul_high_s: float


@dataclass
class Decline:
    """What is remembered of the snapshots since a suspected onset.

    Attributes:
        count: How many showed evidence of damage.
        rises: In log power. The bands' lower and upper quartile are means over the decline; the
            peak is the most that `steady` has been.
        latest: The bands' mean rise in the last one.
        steady: That, smoothed over the last tenth of the decline and with isolated impacts left out.
        left: The steps left in the last binding estimate.
    """

    count: int = 0
    rises: dict[str, float] = field(default_factory=dict)
    latest: float = 0.0
    steady: float = 0.0
    left: float | None = None

    def add(self, contrast: np.ndarray) -> None:
        """Add one snapshot's contrasts, `(channels, *SHAPE)`."""
        level = np.sort(contrast[..., LEVEL]).mean(axis=0).tolist()
        mean = sum(level) / len(level)
        self.count += 1
        for name, quarters in (("lower rise", 1), ("upper rise", 3)):
            before = self.rises.get(name, 0.0)
            self.rises[name] = before + (level[quarters * len(level) // 4] - before) / self.count
        held = mean if self.count == 1 else min(mean, self.latest)
        self.steady += (held - self.steady) / max(1, self.count / 10)
        peak = self.steady if self.count < 3 else self.rises["peak rise"]
        self.rises["peak rise"] = max(peak, self.steady)
        self.latest = mean

    def features(self, age: float) -> dict[str, float]:
        """What `RemainingLife` reads, at this age in steps."""
        return self.rises | {"log age": math.log(age)}


@dataclass(frozen=True)
class RemainingLife:
    """log(remaining steps + 1) ~ Normal(intercept + Σ weight × feature, spread).

    A step is the usual time between snapshots.

    Attributes:
        intercept, weights, spread: As above.
        ranges: The least and most of each feature in training. It is held within them.
        margin: The share of the decline's age that is taken off the median. Failure gives no
            notice, so the median alone stays above zero to the end.
    """

    intercept: float
    weights: dict[str, float]
    spread: float
    ranges: dict[str, list[float]]
    margin: float

    @classmethod
    def fit(cls, table: Any, remaining: np.ndarray, life: np.ndarray) -> RemainingLife:
        """Ridge regression, with equal weight on each life, whose rows are in order of time.

        The `table` makes a data frame of `Decline.features`, or of others with a `log age`.

        The penalty is the one with the least error on left-out lives, and the spread is that error.
        The margin is the largest that raises their error in relative RUL by `TOLERANCE` at most.
        """
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import GroupKFold

        features = pd.DataFrame(table)
        mean, scale = features.mean(), features.std() + 1e-9
        rows, target = ((features - mean) / scale).to_numpy(), np.log1p(remaining)
        shares = 1 / np.bincount(life)[life]

        def fitted(kept: np.ndarray, ridge: float) -> Ridge:
            return Ridge(ridge).fit(rows[kept], target[kept], shares[kept] / shares[kept].sum())

        tried = {ridge: np.empty(len(life)) for ridge in RIDGES}
        for kept, held_out in GroupKFold(min(20, life.max() + 1)).split(rows, groups=life):
            for ridge, errors in tried.items():
                errors[held_out] = target[held_out] - fitted(kept, ridge).predict(rows[held_out])
        ridge = min(tried, key=lambda each: shares @ tried[each] ** 2)
        spread = max(np.average(tried[ridge] ** 2, weights=shares) ** 0.5, _LEAST_SPREAD)
        age = np.exp(features["log age"].to_numpy())
        left = (np.expm1(target - tried[ridge]) - MARGINS[:, None] * age).clip(0)
        left = pd.DataFrame(left.T).groupby(life).cummin().to_numpy().T
        costs = (left / (left + age) - remaining / (remaining + age)) ** 2 @ shares
        margin = float(MARGINS[costs <= TOLERANCE * costs.min()].max())

        final = fitted(life >= 0, ridge)
        slopes, ranges = final.coef_ / scale, features.agg(["min", "max"]).to_dict("list")
        intercept = float(final.intercept_ - slopes @ mean)
        return cls(intercept, slopes.to_dict(), float(spread), ranges, margin)

    def observe(self, decline: Decline, contrasts: np.ndarray) -> None:
        """Add one snapshot's contrasts to what this model reads."""
        decline.add(contrasts)

    def estimate(self, decline: Decline, age: float, step_s: float, *, binding: bool) -> Estimate:
        """What is left at this age in steps. No later estimate exceeds a `binding` one.

        The seconds are in whole steps. The 90% interval is the regression's, widened to hold them.
        """
        features = decline.features(age)
        centre = self.intercept + sum(
            weight * min(max(features[name], self.ranges[name][0]), self.ranges[name][1])
            for name, weight in self.weights.items()
        )
        middle, low, high = np.expm1(centre + self.spread * _NINETY).clip(0).tolist()
        left = max(middle - self.margin * age, 0)
        left = left if decline.left is None else min(left, decline.left)
        if binding:
            decline.left = left
        steps = (round(left), math.floor(min(low, left)), math.ceil(high))
        return Estimate(left / (left + age), *(float(step_s * each) for each in steps))
