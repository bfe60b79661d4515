"""The third question: has evidence of damage built up?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

STRONGEST = 7.0  # the most that one snapshot can add to the sum, or take from it
MEMORY = 6  # snapshots of the strongest contrary evidence that withdraw a firm alarm
LIMITS = tuple(np.arange(7.5, 11).tolist())  # out of one snapshot's reach, so one knock is no alarm
ON_TIME, EARLY = 5, 30  # snapshots from the onset


@dataclass
class Cusum:
    """Page's cumulative sum test, with hysteresis.

    The sum gains each snapshot's evidence less `slack`, and never falls below 0. The alarm is
    raised when it reaches `limit`, and stands until it is back at 0. Meanwhile there is no slack,
    so that only evidence of health can clear it.
    """

    slack: float
    limit: float
    total: float = 0.0
    raised: bool = False

    def update(self, evidence: float) -> bool:
        step = min(max(evidence - (0 if self.raised else self.slack), -STRONGEST), STRONGEST)
        ceiling = self.limit + MEMORY * STRONGEST
        self.total = min(max(self.total + step, 0.0), ceiling)
        self.raised = self.total >= self.limit or (self.raised and self.total > 0)
        return self.raised


def first_alarms(evidence: np.ndarray, slack: float, limits: Sequence[float]) -> np.ndarray:
    """For each limit, the first snapshot at which any channel of `(snapshots, channels)` alarms.

    It is `len(evidence)` for none.
    """
    walk = np.cumsum(np.clip(evidence - slack, -STRONGEST, STRONGEST), axis=0)
    totals = walk - np.minimum.accumulate(walk.clip(max=0), axis=0)
    return np.searchsorted(np.maximum.accumulate(totals.max(axis=1)), limits)


def choose_test(
    lives: Sequence[tuple[np.ndarray, int]],
    slacks: Sequence[float],
    limits: Sequence[float] = LIMITS,
) -> tuple[float, float]:
    """The slack and limit whose first alarms cost least on these lives.

    A missed failure costs 10, an alarm over `EARLY` snapshots early 2, and any other that is not
    `ON_TIME` 1. Each pair shares its neighbours' costs, so that no lucky one wins.

    Args:
        lives: Each one's evidence `(snapshots, channels)`, and its last healthy snapshot.
        slacks, limits: The candidates, in rising order.
    """
    costs = np.zeros((len(slacks), len(limits)))
    for (evidence, onset), (row, slack) in product(lives, enumerate(slacks)):
        first = first_alarms(evidence, slack, limits)
        off = np.abs(first - onset)
        costs[row] += 10 * (first == len(evidence)) + (first < onset - EARLY) + (off > ON_TIME)
        costs[row] += 0.02 * off.clip(max=EARLY)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(costs, 1, "edge"), (3, 3))
    best = np.unravel_index((costs + around.mean(axis=(2, 3))).argmin(), costs.shape)
    return float(slacks[best[0]]), float(limits[best[1]])
