"""The monitor's memory and rules: from a stream of signatures to states. No Keras, no future."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bearing_tf.rul.contrast import MEMORY, REFRESH
from bearing_tf.rul.monitor.signature import IMPULSIVENESS, LEVEL, REGULARITY, loudness_db

LEARNING = 20  # snapshots that teach the healthy level
CONFIRM, AMONG = 3, 5  # so many faulty snapshots among the latest raise the alarm; fewer are knocks
PATIENCE = 100  # faulty snapshots after which even a rattle is an alarm
CLEAR = 10  # normal ones in a row that withdraw it
STEADY = 6  # snapshots at a new level that make it a step
STEP_DB, WEAR_DB, GROWTH_DB, STOPPED_DB = 2.5, 4.0, 12.0, -15.0
IMPULSIVE = 1.1  # noise gives 0.8, and no PRONOSTIA bearing starts above 0.95

Verdict = tuple[str, str]  # a state, and the evidence for it


@dataclass
class Tracker:
    """Everything that the monitor remembers of a machine. Its size is bounded.

    Attributes:
        learning: How many snapshots teach the healthy level.
        vouched: The user says that those are healthy.
        history: The latest signatures outside an alarm.
        loudness: The latest levels in dB, alarm or not.
        reference: The median of the history: what the machine sounded like a while ago.
        healthy_db: The lowest that the reference has been, moved along with each step in level.
        heard: Snapshots added to the history so far.
        faulty, firm: Which of the latest snapshots looked faulty, and which unlike a rattle.
        episode: How many have looked faulty since the last quiet spell.
        normal_streak: How many in a row have looked normal.
        alarm: Whether the state is `degrading`.
        impacts: Whether this alarm has heard impacts, and not growth alone.
        doubt: Why the learned level may not be a healthy one.
        step_db, step_at: The last lasting step in level, and `heard` at that time.
    """

    learning: int = LEARNING
    vouched: bool = False
    history: list[np.ndarray] = field(default_factory=list)
    loudness: list[float] = field(default_factory=list)
    reference: np.ndarray | None = None
    healthy_db: float = 0.0
    heard: int = 0
    faulty: list[bool] = field(default_factory=list)
    firm: list[bool] = field(default_factory=list)
    episode: int = 0
    normal_streak: int = 0
    alarm: bool = False
    impacts: bool = False
    doubt: str = ""
    step_db: float = 0.0
    step_at: int = -MEMORY

    def update(self, signature: np.ndarray, probability: Callable[[np.ndarray], float]) -> Verdict:
        """Judge one snapshot. `probability` is the detector, from a contrast to that of a fault."""
        level_db = loudness_db(signature)
        usual_db = self._usual_db(level_db)
        if level_db - usual_db < STOPPED_DB:
            return "no-data", (
                f"{usual_db - level_db:.0f} dB quieter than usual: the machine may be stopped or "
                "the sensor loose; reset the monitor if the sensor was changed"
            )
        self.loudness = [*self.loudness[-3 * STEADY :], level_db]
        if self.reference is None:
            return self._learn(signature)

        contrast = signature - self.reference
        chance = probability(contrast)
        struck, firm = _weigh(contrast, chance)
        rise_db = level_db - usual_db
        growing = rise_db > GROWTH_DB and self._keeps_growing()
        faulty = struck or growing
        self.faulty = [*self.faulty[1 - AMONG :], bool(faulty)]
        self.impacts = bool(struck or (self.impacts and self.suspicious))
        still_loud = self.impacts and rise_db > STEP_DB  # growth that levels off was a new load
        self.normal_streak = 0 if faulty or still_loud else self.normal_streak + 1
        self.firm = [*self.firm[1 - AMONG :], firm or bool(growing)]
        self.episode = self.episode + bool(faulty) if self.suspicious else 0
        confirmed = sum(self.faulty) >= CONFIRM and (sum(self.firm) >= 2 or self.episode > PATIENCE)
        self.alarm = confirmed or (self.alarm and self.normal_streak < CLEAR)
        heard = f"{rise_db:+.1f} dB on the recent level, fault probability {chance:.2f}"
        sign = "a level that keeps growing" if growing and not struck else "new impacts"
        if self.alarm:
            return "degrading", f"{sign if faulty else 'the alarm stands'}: {heard}"
        if faulty:
            return "watch", f"{sign}, so far like a knock or a rattle: {heard}"
        self._remember(signature)
        self._follow_step()
        return self._without_alarm(rise_db, chance > 0.5, heard)

    @property
    def suspicious(self) -> bool:
        """Whether there is an alarm, or may soon be one."""
        return self.alarm or any(self.faulty)

    def _usual_db(self, level_db: float) -> float:
        if self.reference is not None:
            return loudness_db(self.reference)
        return float(np.median(self.loudness)) if len(self.loudness) >= CONFIRM else level_db

    def _learn(self, signature: np.ndarray) -> Verdict:
        latest = self.loudness[-CONFIRM:]
        if not self.vouched and min(latest) - np.median(self.loudness[:CONFIRM]) > -STOPPED_DB:
            self.history, self.loudness, self.heard = [], latest[-1:], 0  # it had been standing
        self.history = [*self.history[1 - MEMORY :], signature]
        self.heard += 1
        if self.heard >= self.learning:
            self.reference = np.median(self.history, axis=0)
            self.healthy_db = loudness_db(self.reference)
            self.doubt = "" if self.vouched else self._doubt(self.reference)
        return "learning", f"learning the healthy level: {self.heard} of {self.learning} snapshots"

    def _doubt(self, learned: np.ndarray) -> str:
        if np.sort(learned[:, IMPULSIVENESS])[-len(learned) // 4 :].mean() > IMPULSIVE:
            return "there were impacts from the start"
        return "the level grew from the start" if self._keeps_growing() else ""

    def _thirds(self) -> np.ndarray:
        """The median level in each of the last three stretches of `STEADY` snapshots."""
        latest = self.loudness[-3 * STEADY :]
        padded = latest[:1] * (3 * STEADY - len(latest)) + latest
        return np.median(np.reshape(padded, (3, STEADY)), axis=1)

    def _keeps_growing(self) -> bool:
        """Unlike a step, which lifts only one stretch above the one before."""
        return bool(np.diff(self._thirds()).min() > 1.0)

    def _remember(self, signature: np.ndarray) -> None:
        self.history = [*self.history[1 - MEMORY :], signature]
        self.heard += 1
        if self.heard % REFRESH == 0:
            self.reference = np.median(self.history, axis=0)
            if not self.vouched:  # a new bearing gets quieter as it runs in
                self.healthy_db = min(self.healthy_db, loudness_db(self.reference))

    def _follow_step(self) -> None:
        """After a sudden, lasting change of level with no new impacts, carry on from there."""
        assert self.reference is not None
        latest, (before, between, after) = self.history[-STEADY:], self._thirds()
        step_db = float(after - loudness_db(self.reference))
        if (
            min(abs(step_db), abs(after - between)) > STEP_DB
            and abs(between - before) < 1.0
            and np.ptp(self.loudness[-STEADY:]) < abs(step_db) / 2
            and self.heard - self.step_at > STEADY
        ):
            shift = np.zeros_like(self.reference)
            shift[:, LEVEL] = (np.median(latest, axis=0) - self.reference)[:, LEVEL]
            self.history = [each + shift for each in self.history[:-STEADY]] + latest
            self.reference = self.reference + shift
            self.healthy_db += step_db
            self.step_db, self.step_at = step_db, self.heard

    def _without_alarm(self, rise_db: float, faint: bool, heard: str) -> Verdict:
        wear_db = self._thirds()[-1] - self.healthy_db
        if self.doubt:
            return "watch", (
                f"{self.doubt}, so the bearing may have been failing already; "
                f"name the healthy period if you know better: {heard}"
            )
        if self.heard - self.step_at < LEARNING:
            return "watch", (
                f"the level stepped by {self.step_db:+.1f} dB with no new impacts, as after a "
                "change of load or sensor; taking that as the new healthy level"
            )
        if faint:
            return "watch", f"faint impacts: {heard}"
        if wear_db > WEAR_DB:
            return "watch", f"slow wear: {wear_db:.1f} dB above the healthy level; {heard}"
        if abs(rise_db) > STEP_DB:
            return "watch", f"an unusual level, with no sign of a fault: {heard}"
        return "healthy", heard


def _weigh(contrast: np.ndarray, chance: float) -> tuple[bool, bool]:
    """Whether a snapshot has new impacts, and whether they are a fault's rather than a rattle's.

    A pit is struck in a steady rhythm, or roughens the quiet moments between impacts too.
    """
    level, bands = contrast[:, LEVEL], len(contrast)
    power = np.sort(level)[bands // 2 :].mean()  # impacts that add none can wait
    floor = (level - contrast[:, IMPULSIVENESS])[: bands * 3 // 8].mean()
    rhythm = np.sort(contrast[:, REGULARITY])[-bands // 8 :].mean()
    violent = floor > 1.5 and rhythm > 0.3  # past anything that the detector may have met
    struck = (chance > 0.5 and power > 0.55) or violent
    return bool(struck), bool(struck and (floor > 0.3 or rhythm > 0.55))
