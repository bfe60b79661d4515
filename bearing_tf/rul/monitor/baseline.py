"""The second step: how far a snapshot stands above the baseline.

Only the learning period and periods that the user accepts ever join the baseline. So however long a
fault lasts, it cannot come to count as normal.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bearing_tf.diagnosis.envelope.classifier import load_classifier
from bearing_tf.diagnosis.envelope.wording import PARTS
from bearing_tf.rul.monitor.quality import Reading
from bearing_tf.rul.monitor.signature import DECIBELS, LEVEL
from bearing_tf.signals import FAULTS

KEPT = 3  # the third highest level counts, so that two isolated impacts cannot raise the baseline
LEAST_PERIOD = 5  # snapshots that make an operating condition
SAME_DB = 3.0  # the RMS difference of band levels within one operating condition
FOLLOWING = 60  # snapshots over which `recent` is averaged
_FITTED = load_classifier().thresholds
STRONGER_DB = 2 * _FITTED.floor_scatter_db  # this and the next are what `diagnose` calls marked
NEW_LINES_DB = 2 * _FITTED.lines_scatter_db


@dataclass(eq=False)
class Condition:
    """One of the baseline's operating conditions, such as a speed or a load, for the network.

    Attributes:
        first: The mean signature of its snapshots in the baseline.
        recent: The same, as the machine has drifted since. Against it, a sudden change stands out.
        count: How many of the baseline's snapshots belong to it.
    """

    first: np.ndarray
    recent: np.ndarray
    count: int = 1

    def __post_init__(self) -> None:
        self.first, self.recent = np.asarray([self.first, self.recent], np.float32)  # from JSON

    def include(self, signature: np.ndarray) -> None:
        """Add a snapshot of the baseline."""
        self.count += 1
        self.first = self.recent = self.first + (signature - self.first) / self.count

    def follow(self, signature: np.ndarray) -> None:
        """A running mean of the snapshots that lie near it, which leaves out stops and impacts."""
        if _apart_db(signature, self.recent) <= 2 * SAME_DB:
            self.recent = self.recent + (signature - self.recent) / FOLLOWING


class Comparison(NamedTuple):
    """How a snapshot differs from the baseline.

    Attributes:
        rises_db: Of each condition indicator, over the baseline's strongest operating condition.
        line, lines_db: The fault whose harmonics rose most, and by how much, if they are known.
        condition: The most similar operating condition.
        contrasts: The snapshot's signature less that condition's recent one, and less its first.
    """

    rises_db: dict[str, float]
    line: str | None
    lines_db: float | None
    condition: Condition
    contrasts: np.ndarray

    @property
    def level_db(self) -> float:
        return max(self.rises_db["rms"], self.rises_db.get("floor", -np.inf))

    def new_lines(self) -> list[str]:
        return [self.line] if self.line and self.rises_db[self.line] > NEW_LINES_DB else []

    def lines_in_words(self) -> str:
        part = PARTS[str(self.line)]
        return f"the harmonics of a defect on {part} have risen by {self.lines_db:.0f} dB"

    def change(self) -> str:
        """How the snapshot lies outside the baseline, or nothing if it does not."""
        if self.new_lines():
            return self.lines_in_words()
        return "the vibration is stronger than in the baseline" * (self.level_db > STRONGER_DB)

    def is_clearly_stronger(self) -> bool:
        """As much as a typical faulty bearing is, and not merely by a change of gain."""
        is_clear = min(self.rises_db["rms"], self.rises_db.get("floor", 0)) > _FITTED.floor_clear_db
        return is_clear and DECIBELS * self.contrasts[1, :, LEVEL].std() > SAME_DB


@dataclass
class Baseline:
    """What the healthy snapshots of one channel were like.

    Attributes:
        highest: For each condition indicator, its `KEPT` highest levels in rising order, in decibels.
        lowest: The `KEPT` lowest RMS levels in rising order.
        conditions: Their operating conditions.
        faults: In how many of them `diagnose` named each fault.
        has_speed: Whether it measured the speed in any, which shows that the machine was running.
    """

    highest: dict[str, list[float]] = field(default_factory=dict)
    lowest: list[float] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    faults: dict[str, int] = field(default_factory=dict)
    has_speed: bool = False

    @property
    def fault(self) -> str | None:
        """A fault that over a third of its snapshots show."""
        least = sum(each.count for each in self.conditions) / 3 if self.faults else 0
        return next((fault for fault, count in self.faults.items() if count > least), None)

    @property
    def lasting(self) -> list[Condition]:
        """Its conditions, without those of a few isolated impacts."""
        return [each for each in self.conditions if each.count >= LEAST_PERIOD] or self.conditions

    def accept(self, reading: Reading) -> None:
        """Add a snapshot, unless its signal is flawed or clipped."""
        if reading.flaw or reading.clipped:
            return
        for name, level in reading.levels_db.items():
            self.highest[name] = sorted([*self.highest.get(name, []), level])[-KEPT:]
        self.lowest = sorted([*self.lowest, reading.levels_db["rms"]])[:KEPT]
        self.faults |= {each: self.faults.get(each, 0) + 1 for each in reading.faults}
        self.has_speed |= reading.has_speed
        signature = reading.signature
        if near := [
            each for each in self.conditions if _apart_db(signature, each.first) <= SAME_DB
        ]:
            near[0].include(signature)
        else:
            self.conditions.append(Condition(signature, signature))

    def forget_lines(self) -> None:
        self.highest = {
            name: each for name, each in self.highest.items() if name in ("rms", "floor")
        }
        self.faults = {}

    def compare(self, reading: Reading) -> Comparison:
        levels, signature = reading.levels_db.items(), reading.signature
        rises_db = {name: at - self.highest[name][0] for name, at in levels if name in self.highest}
        lines = ((rises_db[each], each) for each in FAULTS if each in rises_db)
        lines_db, line = max(lines, default=(None, None))
        nearest = min(self.lasting, key=lambda each: _apart_db(signature, each.first))
        contrasts = signature - np.array([nearest.recent, nearest.first])
        return Comparison(rises_db, line, lines_db, nearest, contrasts)


def _apart_db(first: np.ndarray, second: np.ndarray) -> float:
    apart = first[:, LEVEL] - second[:, LEVEL]
    return DECIBELS * float(apart @ apart / len(apart)) ** 0.5
