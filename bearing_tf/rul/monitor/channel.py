"""Follow one channel: check the signal, compare it with the baseline, score it, and accumulate."""

from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from bearing_tf.diagnosis.envelope.wording import PARTS
from bearing_tf.rul.monitor.alarm import Cusum
from bearing_tf.rul.monitor.baseline import (
    LEAST_PERIOD,
    NEW_LINES_DB,
    SAME_DB,
    STRONGER_DB,
    Baseline,
    Comparison,
    Condition,
)
from bearing_tf.rul.monitor.quality import Reading
from bearing_tf.rul.monitor.signature import IMPULSIVENESS, rms_db
from bearing_tf.signals.indicators import OTHER

LEARNING = 20  # snapshots before the first verdict
STOPPED_DB = 15.0  # below the baseline's weakest RMS
IMPULSIVE = 1.1  # noise gives 0.8
CALM, MOST_CALM = 3, 10  # snapshots with no doubt that end a `watch`: for each doubt, and at most
STATES = ("healthy", "learning", "watch", "no-data", "degrading")  # from best to worst

_FAR_STRONGER = "the vibration is far stronger, and its spectrum has another shape"
_CLIPPED = "is clipped: the sensor's range is too small"
_STOPPED = (
    "is far weaker than before: the machine may be stopped, or the sensor loose. After a repair or a "
    "change of sensor, give --reset-at; if it runs at so light a load, give --accept"
)


class ChannelReport(NamedTuple):
    """What one channel shows in one snapshot. What is not known is `None`.

    Attributes:
        state: As in a `Report`.
        fault: The part that the evidence since the alarm's start points to.
        rms: In the signal's unit.
        level_db: The rise of the RMS over the baseline.
        lines_db: The greatest rise of a fault's harmonics over the baseline.
        score: This snapshot's evidence of damage, as log odds.
        cusum: The accumulated evidence.
    """

    state: str
    fault: str | None = None
    rms: float | None = None
    level_db: float | None = None
    lines_db: float | None = None
    score: float | None = None
    cusum: float | None = None


class Verdict(NamedTuple):
    """A channel's report, its evidence in words, and its contrast while evidence is building up."""

    report: ChannelReport
    evidence: str
    contrast: np.ndarray | None = None


@dataclass
class Channel:
    """Everything that the monitor remembers of one channel. It does not grow with time.

    Attributes:
        alarm: Accumulates the scores.
        baseline: What a snapshot is compared with.
        learning: How many more snapshots it needs to learn from.
        trusted: Whether the user has said of any period that it is healthy.
        votes: For each fault, how many snapshots have shown it since the evidence began to build.
        watching: For how many more snapshots the state is `watch`.
        changed_at: The first snapshot of the present run of doubt.
        checksum: Of the latest snapshot.
    """

    alarm: Cusum
    baseline: Baseline = field(default_factory=Baseline)
    learning: int = LEARNING
    trusted: bool = False
    votes: dict[str, int] = field(default_factory=dict)
    watching: int = 0
    changed_at: int = 0
    checksum: int | None = None

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Channel:
        """The inverse of `asdict`, after a trip through JSON."""
        conditions = [Condition(**each) for each in saved["baseline"]["conditions"]]
        baseline = Baseline(**saved["baseline"] | {"conditions": conditions})
        return replace(cls(**saved), alarm=Cusum(**saved["alarm"]), baseline=baseline)

    def update(
        self, reading: Reading, scored: tuple[Comparison, float] | None, number: int, learn: bool
    ) -> Verdict:
        """Judge snapshot `number`. With `learn`, it belongs to the learning period.

        `scored` is its comparison with the baseline and the network's score, once there is a baseline.
        """
        repeats, self.checksum = reading.checksum == self.checksum, reading.checksum
        if reading.flaw or repeats:
            return _no_data(reading.flaw or "repeats the last snapshot: check the logger")
        if self.learning and self.trusted and not learn:  # the period that the user named is over
            self.trusted = LEARNING - self.learning >= LEAST_PERIOD
            self.learning *= not self.trusted
        if learn or self.learning or not scored:
            self.trusted |= learn
            return _no_data(_CLIPPED) if reading.clipped else self._learn(reading)
        compared, network = scored
        score, sign = self._score(reading, compared, network)
        if self._is_stopped(reading, score):
            return _no_data(_STOPPED)
        if self.alarm.raised and (compared.change() or reading.clipped):
            score = max(score, 0)  # only a return to the baseline ends an alarm
        self.alarm.update(score)
        suspect = network > 0 or self.alarm.total > 0
        contrast = compared.contrasts[0] if suspect else None
        if reading.clipped and not self.alarm.raised:
            return _no_data(_CLIPPED)._replace(contrast=contrast)
        self._vote(reading, compared, suspect)
        if not suspect:  # otherwise a growing fault would carry its own reference along
            compared.condition.follow(reading.signature)
        if self.alarm.raised and score <= self.alarm.allowance:
            sign = "the alarm stands"
        state, evidence = self._state(reading, compared, sign if suspect else "", number)
        numbers = compared.rises_db["rms"], compared.lines_db, score, self.alarm.total
        rounded = (each and round(each, 2) for each in numbers)
        report = ChannelReport(state, self.fault, _rms(reading), *rounded)
        return Verdict(report, evidence, contrast)

    @property
    def fault(self) -> str | None:
        """Under an alarm, the fault that most snapshots have shown."""
        named = self.alarm.raised and self.votes
        return max(self.votes, key=self.votes.__getitem__) if named else None

    def _learn(self, reading: Reading) -> Verdict:
        self.baseline.accept(reading)
        self.learning = max(self.learning - 1, 0)
        why = "; ".join(filter(None, ["learning the baseline", self._baseline_fault()]))
        return Verdict(ChannelReport("learning", rms=_rms(reading)), why)

    def _score(self, reading: Reading, compared: Comparison, network: float) -> tuple[float, str]:
        """The strongest sign of damage, as log odds and in words."""
        allowance, rises_db = self.alarm.allowance, compared.rises_db
        plain = allowance + self.alarm.threshold / 2.5  # three of these in a row raise the alarm
        signs = [(network, "the network finds signs of damage")]
        if (lines_db := compared.lines_db) is not None:
            # Misalignment and unbalance cause impacts too, but in step with the shaft.
            if max(lines_db, rises_db[OTHER]) <= NEW_LINES_DB and not self.alarm.raised:
                signs = [(min(network, 0.0), "there are new impacts, but at no fault's rate")]
            signs.append((allowance + lines_db - NEW_LINES_DB, compared.lines_in_words()))
        if reading.faults:
            signs.append((plain, f"the impacts fit a defect on {PARTS[reading.faults[0]]}"))
        if self.baseline.has_speed and compared.is_clearly_stronger():
            signs.append((plain, _FAR_STRONGER))
        if reading.clipped and compared.level_db > STRONGER_DB:  # clipping hides impacts
            signs.append((plain, "the sensor is clipping at a raised level"))
        return max(signs)

    def _is_stopped(self, reading: Reading, score: float) -> bool:
        """Under an alarm a smaller fall already counts, so that no stop can end the alarm."""
        now_db, top_db = reading.levels_db["rms"], self.baseline.highest["rms"][0]
        if self.alarm.raised and score <= self.alarm.allowance:
            known = (x for each in self.baseline.lasting for x in (each.first, each.recent))
            running_db = min(x for x in (top_db, *map(rms_db, known)) if x > top_db - STOPPED_DB)
            return now_db < running_db - 2 * SAME_DB
        return now_db < self.baseline.lowest[-1] - STOPPED_DB

    def _vote(self, reading: Reading, compared: Comparison, suspect: bool) -> None:
        self.votes = self.votes if suspect else {}
        for each in reading.faults or compared.new_lines():
            self.votes[each] = self.votes.get(each, 0) + 1

    def _state(
        self, reading: Reading, compared: Comparison, sign: str, number: int
    ) -> tuple[str, str]:
        """The state and the evidence, given any sign of damage that has not died away."""
        change, fault = compared.change(), self._baseline_fault()
        doubt = sign or change or fault or self._early_impacts(compared.condition)
        self.changed_at = self.changed_at if self.watching else number
        self.watching = min(max(self.watching + (CALM if doubt else -1), 0), MOST_CALM)
        level = f"the RMS is {compared.rises_db['rms']:+z.1f} dB against the baseline"
        if not doubt:
            calming = "watch", f"the signal has only just returned to its baseline; {level}"
            return calming if self.watching else ("healthy", f"no sign of damage; {level}")
        state = "degrading" if self.alarm.raised else "watch"
        parts = [doubt, fault * (fault != doubt), level]
        if sign == _FAR_STRONGER or not (self.alarm.raised or reading.faults or doubt == fault):
            first = max(self.changed_at, number - LEARNING + 1)
            if number - first + 1 >= LEAST_PERIOD:
                parts.append(f"if you know this to be healthy, give --accept {first}:{number}")
            else:
                parts.append("if this lasts and is healthy, a later row names a period to --accept")
        return state, "; ".join(filter(None, parts))

    def _baseline_fault(self) -> str:
        fault = self.baseline.fault
        return f"the baseline itself shows a defect on {PARTS[fault]}" if fault else ""

    def _early_impacts(self, condition: Condition) -> str:
        bands = sorted(np.minimum(condition.first, condition.recent)[:, IMPULSIVENESS].tolist())
        if self.trusted or fmean(bands[-len(bands) // 4 :]) <= IMPULSIVE:
            return ""
        return "there have always been impacts, so the bearing may have been failing already"


def _no_data(why: str) -> Verdict:
    return Verdict(ChannelReport("no-data"), f"the signal {why}")


def _rms(reading: Reading) -> float:
    return float(f"{10 ** (reading.levels_db['rms'] / 20):.4g}")
