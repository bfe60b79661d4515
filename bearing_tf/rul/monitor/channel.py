"""Follow one channel: the three questions in turn. No Keras, and no future."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bearing_tf.rul.monitor.alarm import Cusum
from bearing_tf.rul.monitor.signature import IMPULSIVENESS, loudness_db
from bearing_tf.rul.monitor.trust import Reading
from bearing_tf.rul.monitor.ways import LOUDER_DB, SAME_DB, SETTLED, STOPPED_DB, Way, Ways
from bearing_tf.signals.spectra import REFRESH

LEARNING = 20  # snapshots before the first verdict
IMPULSIVE = 1.1  # noise gives 0.8
STATES = ("healthy", "learning", "watch", "no-data", "degrading")  # from best to worst

Detector = Callable[[np.ndarray], Any]  # from a contrast to the log odds of a fault


class Verdict(NamedTuple):
    """What one channel says of one snapshot.

    Attributes:
        state, evidence: As in a `Report`.
        level_db: RMS against the best of the nearest way of running.
        contrast: The signature less that of the nearest way, while evidence is building up.
        unfamiliar: It shows no damage, but is of no known way of running.
    """

    state: str
    evidence: str
    level_db: float | None = None
    contrast: np.ndarray | None = None
    unfamiliar: bool = False


@dataclass
class Channel:
    """Everything that the monitor remembers of one channel. Its size is bounded.

    Attributes:
        alarm: Weighs each snapshot against its way of running as it was a while ago.
        wear: Weighs each way of running, as it is now, against its best.
        ways: The healthy ways of running.
        learning: How many more snapshots to learn from.
        vouched: The user says that those are healthy.
        unrest: For how many more snapshots the state is `watch`.
        heard: Snapshots that could be trusted.
        strayed: Which of those was the latest to be of no known way.
        checksum: Of the latest of them.
        calm_db: The loudness of the way of running in which it last sounded healthy.
    """

    alarm: Cusum
    wear: Cusum
    ways: Ways = field(default_factory=Ways)
    learning: int = LEARNING
    vouched: bool = False
    unrest: int = 0
    heard: int = 0
    strayed: int = 0
    checksum: int | None = None
    calm_db: float | None = None

    def update(self, reading: Reading, detector: Detector) -> Verdict:
        if reading.flaw:
            return Verdict("no-data", f"the signal {reading.flaw}")
        if self.checksum is not None and reading.checksum == self.checksum:
            return Verdict("no-data", "the signal repeats the last snapshot: check the logger")
        self.checksum = reading.checksum
        clipped = Verdict("no-data", "the signal is clipped: the sensor's range is too small")
        signature = reading.signature
        self.heard += 1
        if self.learning:
            return clipped if reading.clipped else self._learn(signature)

        way, distance_db = self.ways.nearest(signature)
        assert way
        if (
            distance_db > STOPPED_DB / 2
            and (quieter := self.ways.quieter_db(signature)) > STOPPED_DB
        ):
            self._try_out(signature)
            return Verdict(
                "no-data",
                f"{quieter:.0f} dB quieter than ever: the machine may be stopped or the sensor "
                "loose; reset the monitor if the sensor was changed",
            )
        contrast = signature - way.recent
        log_odds = float(detector(contrast))
        now_db, best_db = loudness_db(signature), loudness_db(way.best)
        level_db = now_db - best_db
        heard = f"{level_db:+.1f} dB, fault probability {(1 + math.tanh(log_odds / 2)) / 2:.2f}"
        if self.calm_db is None:
            self.calm_db = best_db
        quiet = self.alarm.raised and now_db < self.calm_db - 2 * SAME_DB
        if quiet and log_odds <= self.alarm.slack:  # a stopped machine is no evidence of health
            return Verdict(
                "no-data",
                "quieter than before the alarm: the machine may be stopped; reset the monitor if "
                "the bearing or sensor was changed",
            )
        if reading.clipped and level_db > 2 * SAME_DB:
            # Clipping hides impacts from the network, so clipping at a raised level is evidence.
            log_odds = max(log_odds, self.alarm.slack + self.alarm.limit / 2.5)
            heard += ", and the sensor is clipping"
        # Amid a steady new sound, one weak sign is no reason to begin learning it again.
        if log_odds > (self.alarm.slack if self.strayed == self.heard - 1 else 0):
            self.ways.forget_trials()
        if self.alarm.update(log_odds):
            what = "new signs of damage" if log_odds > self.alarm.slack else "the alarm stands"
            return Verdict("degrading", f"{what}: {heard}", level_db, contrast)
        # A snapshot with positive log odds is never learned, even if it adds nothing to the sum.
        suspect = self.alarm.total or log_odds > 0
        if reading.clipped:
            return clipped._replace(contrast=contrast if suspect else None)
        if suspect:
            self.unrest = min(self.unrest + 3, SETTLED)
            evidence = f"signs of damage, so far like a knock or a rattle: {heard}"
            return Verdict("watch", evidence, level_db, contrast)
        doubt = self._doubt(signature, way, distance_db, detector)
        self.unrest = max(self.unrest - 1, 0)
        calm = Verdict("healthy", heard, level_db, unfamiliar=distance_db > SAME_DB)
        if doubt or self.unrest:
            evidence = f"{doubt or 'calm again after a knock'}: {heard}"
            return calm._replace(state="watch", evidence=evidence)
        return calm

    def _learn(self, signature: np.ndarray) -> Verdict:
        self.ways.try_out(signature)
        self.learning -= 1
        if not self.learning:
            enough = min(SETTLED, max(way.count for way in self.ways.ways))
            for way in self.ways.ways:
                way.known = self.vouched or way.count >= enough
        return Verdict("learning", f"learning the healthy sound: {self.learning} snapshots to go")

    def _try_out(self, signature: np.ndarray) -> Way:
        way = self.ways.try_out(signature)
        way.known = self.ways.may_settle(way)
        return way

    def _doubt(
        self, signature: np.ndarray, way: Way, distance_db: float, detector: Detector
    ) -> str:
        """Learn from a snapshot with no sign of damage. Returns any reason still to watch."""
        if distance_db > SAME_DB:
            # Lone knocks must not add up to a way of running, in which a fault could then hide.
            if self.strayed == self.heard - 1:
                self._try_out(signature)
            self.strayed = self.heard
        elif not self.wear.raised or detector(signature - way.best) < 0:
            way.learn(signature)  # a worn reference is frozen, so that wear can raise the alarm
            self.calm_db = loudness_db(way.best)
        if self.heard % REFRESH == 0:
            self.wear.update(float(detector(way.recent - way.best)))
        if self.wear.raised:
            return "slow wear: it sounds rougher than it did"
        if distance_db > 2 * SAME_DB:
            return "an unfamiliar sound with no sign of damage, as after a change of load or sensor"
        if (louder := self.ways.louder_db(way)) > LOUDER_DB:
            return (
                f"{louder:.0f} dB louder than it was, which only a new speed or load would excuse"
            )
        sharpest = np.sort(way.best[:, IMPULSIVENESS])[-len(signature) // 4 :].mean()
        if sharpest > IMPULSIVE and not self.vouched:
            return (
                "there have always been impacts, so the bearing may have been failing already; "
                "name the healthy period if you know better"
            )
        return ""

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Channel:
        """The inverse of `asdict`, after a trip through JSON."""
        ways = [
            Way(**way | {name: np.array(way[name], np.float32) for name in ("recent", "best")})
            for way in saved["ways"]["ways"]
        ]
        parts: dict[str, Any] = {name: Cusum(**saved[name]) for name in ("alarm", "wear")}
        parts["ways"] = Ways(ways)
        return cls(**saved | parts)
