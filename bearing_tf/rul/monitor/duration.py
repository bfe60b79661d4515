"""How long a decline lasts: a prior from past bearings, sharpened by what the TR-CNN hears now."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

JUMP_SNAPSHOTS = 5  # a decline's first few; the harder they start, the sooner it ends
# The TR-CNN's RMS error in relative RUL on a new bearing is about 0.25. It counts for less, since
# the prior has already heard the same level.
NETWORK_ERROR = 0.35
_LEAST_SPREAD = 0.4  # a few training lives can agree by luck


class Estimate(NamedTuple):
    relative_rul: float
    rul_s: float
    rul_low_s: float
    rul_high_s: float


@dataclass(frozen=True)
class DurationModel:
    """log(duration in s) ~ Normal(intercept + slope × jump, spread), `jump` in log power."""

    intercept: float
    slope: float
    spread: float

    @classmethod
    def fit(cls, jumps: Sequence[float], durations_s: Sequence[float]) -> "DurationModel":
        """Ridge regression. The spread is its leave-one-out error."""
        x, y = np.array(jumps) - np.mean(jumps), np.log(durations_s)
        slope = x @ y / (x @ x + 1)
        leverage = 1 / len(x) + x**2 / (x @ x + 1)
        errors = (y - y.mean() - slope * x) / (1 - leverage)
        spread = max(np.sqrt(np.mean(errors**2)), _LEAST_SPREAD)
        return cls(float(y.mean() - slope * np.mean(jumps)), float(slope), float(spread))

    def estimate(
        self, jump: float, elapsed_s: float, heard_rul: float, interval_s: float
    ) -> Estimate:
        """Bayes' rule over the durations that are still possible, with a 90% interval.

        Args:
            jump: The highest rise in level among the first snapshots of this decline.
            elapsed_s: Time since its onset.
            heard_rul: The TR-CNN's relative RUL.
            interval_s: Time between snapshots; seconds are given in whole ones.
        """
        centre = self.intercept + self.slope * jump
        longest = max(centre, np.log(elapsed_s)) + 4 * self.spread
        log_duration = np.linspace(np.log(elapsed_s), longest, 400)
        relative = 1 - elapsed_s / np.exp(log_duration)
        surprise = ((log_duration - centre) / self.spread) ** 2
        surprise += ((relative - heard_rul) / NETWORK_ERROR) ** 2
        weights = np.exp((surprise.min() - surprise) / 2)
        weights /= weights.sum()
        steps = (np.exp(log_duration) - elapsed_s) / interval_s
        low, middle, high = np.interp([0.05, 0.5, 0.95], np.cumsum(weights), steps).clip(0)
        seconds = interval_s * np.array([np.round(middle), np.floor(low), np.ceil(high)])
        return Estimate(float(weights @ relative), *seconds.tolist())
