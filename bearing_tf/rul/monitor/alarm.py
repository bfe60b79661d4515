"""The last step: has evidence of damage built up?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy  # loads `scipy.ndimage` only when it is used

# Of the threshold that one snapshot may add. Both are below 1, so that one impact is no alarm.
SHARES = (0.45, 0.9)
ON_TIME, EARLY = 5, 30  # snapshots from the onset


@dataclass
class Cusum:
    """Page's cumulative sum test, with hysteresis.

    The sum moves by each snapshot's evidence less `allowance`, at most by `strongest`. It stays
    between 0 and twice the `threshold`. The alarm is raised when it reaches the threshold, and stands
    until it is back at 0. Meanwhile there is no allowance, so only evidence of health clears it.
    """

    allowance: float
    threshold: float
    strongest: float
    total: float = 0.0
    raised: bool = False

    def update(self, evidence: float) -> bool:
        step = evidence - (0 if self.raised else self.allowance)
        step = min(max(step, -self.strongest), self.strongest)
        self.total = min(max(self.total + step, 0.0), 2 * self.threshold)
        self.raised = self.total >= self.threshold or (self.raised and self.total > 0)
        return self.raised


def first_alarm(evidence: np.ndarray, allowance: float, threshold: float, strongest: float) -> int:
    """The first snapshot at which a `Cusum` on any channel of `(snapshots, channels)` alarms.

    It is `len(evidence)` for none.
    """
    walk = np.cumsum(np.clip(evidence.T - allowance, -strongest, strongest), axis=1)
    totals = walk - np.minimum.accumulate(walk.clip(max=0), axis=1)
    return int(np.append((totals >= threshold).any(axis=0), True).argmax())


def choose_test(
    lives: Sequence[tuple[np.ndarray, int]],
    allowances: Sequence[float],
    thresholds: Sequence[float],
) -> tuple[float, float, float]:
    """The settings of the `Cusum` whose first alarms cost least on these lives.

    A missed failure costs 10, an alarm over `EARLY` snapshots early 2, and any other that is not
    `ON_TIME` 1. Each allowance and threshold shares its neighbours' costs, so that no lucky one wins.
    Of several that tie, the middle one wins.

    Args:
        lives: Each one's evidence `(snapshots, channels)`, and its last healthy snapshot.
        allowances, thresholds: The candidates, in rising order.
    """
    tests = [
        (allowance, threshold, share * threshold)
        for allowance, threshold, share in product(allowances, thresholds, SHARES)
    ]
    costs = np.zeros(len(tests))
    for evidence, onset in lives:
        first = np.array([first_alarm(evidence, *test) for test in tests])
        off = np.abs(first - onset)
        costs += 10 * (first == len(evidence)) + (first < onset - EARLY) + (off > ON_TIME)
        costs += 0.02 * off.clip(max=EARLY)
    grid = costs.reshape(len(allowances), len(thresholds), -1)
    shared = grid + scipy.ndimage.uniform_filter(grid, (3, 3, 1), mode="nearest")
    best = np.flatnonzero(np.isclose(shared, shared.min()))
    return tests[best[len(best) // 2]]
