"""The second question: which known way of running is this, if any?

A *way of running* is a speed, a load or a sensor's gain at which the machine has been healthy.
"""

from dataclasses import dataclass, field

import numpy as np

from bearing_tf.rul.monitor.signature import DECIBELS, LEVEL, loudness_db
from bearing_tf.signals.spectra import MEMORY

SAME_DB = 3.0  # the RMS difference of band levels within one way of running
SETTLED = 10  # snapshots that make a new way a known one
STOPPED_DB = 15.0  # below the quietest known way
LOUDER_DB = 12.0  # above an earlier way: a new load, or a fault whose impacts run together
MOST_WAYS = 24


@dataclass(eq=False)
class Way:
    """One way of running.

    Attributes:
        recent: Its signature over about the last `MEMORY` snapshots.
        best: The least that `recent` has been, for each number: the bearing before any wear.
        count: How many snapshots it has learned from.
        known: Whether it has lasted long enough to compare others with.
    """

    recent: np.ndarray
    best: np.ndarray
    count: int = 1
    known: bool = False

    def learn(self, signature: np.ndarray) -> None:
        """A running mean, in which no one snapshot can pull far."""
        self.count += 1
        step = np.minimum(np.maximum(signature - self.recent, -0.5), 0.5)
        self.recent = self.recent + step / np.float32(min(self.count, MEMORY / 2))
        self.best = np.minimum(self.best, self.recent) if self.count > 2 * SETTLED else self.recent

    def distance_db(self, signature: np.ndarray) -> float:
        apart = signature[:, LEVEL] - self.recent[:, LEVEL]
        return DECIBELS * float(apart @ apart / len(apart)) ** 0.5


@dataclass
class Ways:
    """All the ways of running that one channel has heard."""

    ways: list[Way] = field(default_factory=list)

    def nearest(self, signature: np.ndarray, *, known: bool = True) -> tuple[Way | None, float]:
        """The most similar of the known ways, or of the others, and its distance in decibels."""
        found = [(way, way.distance_db(signature)) for way in self.ways if way.known == known]
        return min(found, key=lambda pair: pair[1], default=(None, np.inf))

    def quieter_db(self, signature: np.ndarray) -> float:
        """How far the median band lies below that of the quietest known way."""
        quietest = min(np.median(way.recent[:, LEVEL]) for way in self.ways if way.known)
        return DECIBELS * float(quietest - np.median(signature[:, LEVEL]))

    def louder_db(self, way: Way) -> float:
        """How far a way's RMS lies above what the machine used to have; 0 for a plain gain.

        A way is held against the last before it that lasted `MEMORY` snapshots, and against its own
        best once it has lasted so long itself.
        """
        lasting = [each for each in self.ways[: self.ways.index(way) + 1] if each.count >= MEMORY]
        if not lasting or DECIBELS * (way.recent - lasting[-1].best)[:, LEVEL].std() < SAME_DB / 2:
            return 0.0
        return loudness_db(way.recent) - loudness_db(lasting[-1].best)

    def try_out(self, signature: np.ndarray) -> Way:
        """Learn a snapshot that is of no known way, as part of a way that may become one."""
        way, distance_db = self.nearest(signature, known=False)
        if way and distance_db <= SAME_DB:
            way.learn(signature)
            return way
        if len(self.ways) >= MOST_WAYS:
            self.ways.remove(min(self.ways, key=lambda each: (each.known, each.count)))
        self.ways.append(Way(signature, signature))
        return self.ways[-1]

    def forget_trials(self) -> None:
        """A new way must prove itself without a sign of damage, or a growing fault would pass."""
        self.ways = [way for way in self.ways if way.known]

    def may_settle(self, way: Way) -> bool:
        """Whether a new way has lasted long enough to be trusted.

        A far quieter one is taken for a stopped machine, unless the known ways are themselves
        young and it has outlasted them.
        """
        if way.count < SETTLED or self.quieter_db(way.recent) < STOPPED_DB:
            return way.count >= SETTLED
        return sum(each.count for each in self.ways if each.known) < min(way.count, MEMORY / 2)
