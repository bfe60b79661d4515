"""The monitor that a user holds: one snapshot in, one report out."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np

from bearing_tf.layers.facts import facts_of
from bearing_tf.rul.monitor.duration import JUMP_SNAPSHOTS, DurationModel
from bearing_tf.rul.monitor.model import KIND, load_monitor_model
from bearing_tf.rul.monitor.signature import (
    LEVEL,
    MAX_SAMPLES,
    encode,
    loudness_db,
    sensor_fault,
    signatures,
)
from bearing_tf.rul.monitor.tracker import Tracker
from bearing_tf.signals import is_clipped
from bearing_tf.signals.data import LENGTH_TOLERANCE, MIN_SAMPLES
from bearing_tf.storage import PathLike, atomic_path

STATE_FORMAT = 1
GAP = 3  # intervals of silence that count as a gap; also how far past its training the model goes


class Report(NamedTuple):
    """What the monitor says of one snapshot. What it does not know is `None`.

    Attributes:
        snapshot: Its number, from 0.
        time_s: When it was taken.
        state: `learning`, `healthy`, `watch`, `degrading` or `no-data`.
        evidence: Why, in plain words.
        level_db: The health indicator: RMS against the healthy level.
        relative_rul: 1 until the onset, 0 at failure.
        rul_s, rul_low_s, rul_high_s: Remaining seconds, with a 90% interval.
    """

    snapshot: int
    time_s: float | None
    state: str
    evidence: str
    level_db: float | None = None
    relative_rul: float | None = None
    rul_s: float | None = None
    rul_low_s: float | None = None
    rul_high_s: float | None = None


@dataclass
class _Progress:
    """Counts and clocks. Ages leave out the time that the machine stood still."""

    count: int = 0
    time_s: float | None = None
    step_s: float | None = None
    shape: list[int] | None = None
    age_s: float = 0.0
    elapsed_s: float = 0.0  # since the suspected onset
    jumps: list[float] = field(default_factory=list)
    heard_ruls: list[float] = field(default_factory=list)


class Monitor:
    """Follows one bearing. A report depends only on the snapshots given up to it.

    Args:
        sample_rate_hz: Samples a second within a snapshot.
        interval_s: Time between snapshots. Without it, give `update` each one's time, or get no
            remaining seconds.
        healthy: The first and last snapshot of a period that you know to be healthy. By default
            the first 20, and the monitor says so if it doubts them.
        model: A monitor model or the path of one. By default the shipped one.
    """

    def __init__(
        self,
        sample_rate_hz: float,
        interval_s: float | None = None,
        *,
        healthy: tuple[int, int] | None = None,
        model: keras.Model | PathLike | None = None,
    ) -> None:
        if not (sample_rate_hz > 0 and (interval_s is None or interval_s > 0)):
            raise ValueError(
                f"The sample rate and interval must be positive: {sample_rate_hz}, {interval_s}."
            )
        if healthy and not 0 <= healthy[0] <= healthy[1] - 4:
            raise ValueError(f"The healthy period needs at least 5 snapshots, but is {healthy}.")
        self.sample_rate_hz, self.interval_s, self.healthy = sample_rate_hz, interval_s, healthy
        self.model = model if isinstance(model, keras.Model) else load_monitor_model(model)
        self._own_model = model is not None
        self._facts = facts_of(self.model, KIND)
        self._duration = DurationModel(**self._facts["duration"])
        self._progress = _Progress(step_s=interval_s)
        self._tracker = Tracker()
        if healthy:
            self._tracker = Tracker(learning=healthy[1] - healthy[0] + 1, vouched=True)

    @property
    def count(self) -> int:
        """How many snapshots it has reported on."""
        return self._progress.count

    @property
    def samples(self) -> int | None:
        """The length of this machine's snapshots, once one has been heard."""
        return self._progress.shape[0] if self._progress.shape else None

    def reset(self) -> None:
        """Forget the bearing, as after a repair, and learn again. Snapshot numbers run on."""
        old = self._progress
        self._progress = _Progress(old.count, old.time_s, old.step_s)
        self._tracker, self.healthy = Tracker(), None

    def skip(self, why: str, time_s: float | None = None) -> Report:
        """Report a snapshot that was lost or could not be read."""
        self._advance(time_s)
        return self._report("no-data", why)

    def update(self, snapshot: np.ndarray, time_s: float | None = None) -> Report:
        """Report on one snapshot, `(samples,)` or `(samples, channels)`, in any unit."""
        snapshot = np.asarray(snapshot, dtype=float)
        snapshot = snapshot[:, None] if snapshot.ndim == 1 else snapshot
        if (
            snapshot.ndim != 2
            or snapshot.size > MAX_SAMPLES
            or 0 < len(snapshot) < snapshot.shape[1]
        ):
            raise ValueError(
                f"A snapshot is (samples, channels) with at most {MAX_SAMPLES:,} values, but its "
                f"shape is {snapshot.shape}."
            )
        step_s, gap = self._advance(time_s)
        if why := self._unusable(snapshot):
            return self._report("no-data", why)
        if self.healthy and self.count <= self.healthy[0]:
            return self._report("learning", "waiting for the period that you named healthy")
        if self.healthy and self.count > self.healthy[1]:  # even if some of it was lost
            self._tracker.learning = 5

        signature = signatures((snapshot - snapshot.mean(axis=0))[None])[0]
        state, evidence = self._tracker.update(signature, self._listen)
        if state == "no-data":
            self._age(-step_s)
            return self._report(state, evidence)
        if gap:
            state, evidence = "watch" if state == "healthy" else state, f"{gap}; {evidence}"
        if state == "learning":
            return self._report(state, evidence)
        level_db = loudness_db(signature) - self._tracker.healthy_db
        if not self._tracker.suspicious:
            self._progress.elapsed_s, self._progress.jumps, self._progress.heard_ruls = 0.0, [], []
        return self._report(state, *self._remaining(state, evidence, level_db))

    def _advance(self, time_s: float | None) -> tuple[float, str]:
        """Move the clocks on. Returns the time since the last snapshot, and any gap in words."""
        progress = self._progress
        if time_s is None and self.interval_s:
            time_s = 0.0 if progress.time_s is None else progress.time_s + self.interval_s
        step_s = 0.0
        if time_s is not None and progress.time_s is not None:
            step_s = time_s - progress.time_s
            if not step_s > 0:
                raise ValueError(
                    f"time_s must increase, but went from {progress.time_s} to {time_s}."
                )
            progress.step_s = self.interval_s or min(progress.step_s or step_s, step_s)
        progress.count += 1
        progress.time_s = None if time_s is None else float(time_s)
        self._age(step_s)
        is_gap = progress.step_s and step_s >= GAP * progress.step_s
        return step_s, f"a gap of {step_s:,.0f} s since the last snapshot" if is_gap else ""

    def _age(self, seconds: float) -> None:
        self._progress.age_s += seconds
        self._progress.elapsed_s += seconds

    def _unusable(self, snapshot: np.ndarray) -> str | None:
        if len(snapshot) < MIN_SAMPLES:
            return f"{len(snapshot)} samples are too few; {MIN_SAMPLES} are needed"
        if why := sensor_fault(snapshot):
            return why
        # A failing bearing can outgrow its sensor, and that is no reason to stop listening.
        if not self._tracker.suspicious and any(map(is_clipped, snapshot.T)):
            return "the signal is clipped: the sensor's range is too small, or something is violent"
        progress = self._progress
        if not (progress.shape and np.allclose(snapshot.shape, progress.shape, LENGTH_TOLERANCE)):
            if self._tracker.heard < 3:  # the first files may be the odd ones
                self._tracker = Tracker(self._tracker.learning, self._tracker.vouched)
                progress.shape = list(snapshot.shape)
                return None
            return (
                f"its shape is {snapshot.shape}, but earlier ones had {tuple(progress.shape or ())}"
            )
        return None

    def _listen(self, contrast: np.ndarray) -> float:
        """Run both networks. Returns the probability of a fault, and notes what the other heard."""
        fault, rul = self.model.predict_on_batch(encode(contrast[None]))[0].tolist()
        progress = self._progress
        progress.jumps = [*progress.jumps, float(contrast[:, LEVEL].mean())][:JUMP_SNAPSHOTS]
        progress.heard_ruls = [*progress.heard_ruls[-2:], rul]
        return fault

    def _remaining(self, state: str, evidence: str, level_db: float) -> tuple:
        """The rest of a report, from its evidence on."""
        progress = self._progress
        if state != "degrading" and sum(self._tracker.faulty) < 2:
            return evidence, level_db, None if self._tracker.doubt else 1.0
        heard_rul = float(np.mean(progress.heard_ruls))
        if why := self._no_grounds():
            return f"{evidence}; no remaining seconds, since {why}", level_db, heard_rul
        assert progress.step_s
        jump, elapsed_s = max(progress.jumps), max(progress.elapsed_s, progress.step_s)
        estimate = self._duration.estimate(jump, elapsed_s, heard_rul, progress.step_s)
        return evidence, level_db, *(estimate if state == "degrading" else estimate[:1])

    def _no_grounds(self) -> str | None:
        """Why the training runs' seconds say nothing about this machine, if that is so."""
        facts, progress = self._facts, self._progress
        if progress.step_s is None:
            return "the time between snapshots is not known"
        ours = (self.sample_rate_hz, self.samples or 0, progress.step_s)
        theirs = (facts["sample_rate_hz"], facts["samples"], facts["interval_s"])
        if not np.allclose(ours, theirs, rtol=[0.02, LENGTH_TOLERANCE, 0.5]):
            return (
                "the model knows another kind of rig ({:g} Hz, {} samples, every {:g} s); "
                "train one on your own runs to failure"
            ).format(*theirs)
        if progress.age_s > GAP * facts["longest_life_s"]:
            return "this bearing has far outlived every one that the model learned from"
        if progress.elapsed_s > GAP * facts["longest_decline_s"]:
            return "this decline has far outlasted every one that the model learned from"
        return None

    def _report(self, state: str, evidence: str, *numbers: float | None) -> Report:
        if state == "no-data" and self._tracker.alarm:
            evidence += "; the alarm still stands"
        return Report(self.count - 1, self._progress.time_s, state, evidence, *numbers)

    def dumps(self) -> str:
        """The monitor's whole memory as JSON. The model is not part of it."""
        settings = {
            name: getattr(self, name) for name in ("sample_rate_hz", "interval_s", "healthy")
        }
        parts = {"progress": asdict(self._progress), "tracker": asdict(self._tracker)}
        state = {"format_version": STATE_FORMAT, "settings": settings, **parts}
        state["own_model"] = self._own_model
        return json.dumps(state, default=lambda array: array.tolist())

    @classmethod
    def loads(cls, text: str, *, model: Any = None) -> "Monitor":
        """Carry on from `dumps`."""
        try:
            state = json.loads(text)
            if state["format_version"] > STATE_FORMAT:
                raise ValueError(
                    f"The state has format {state['format_version']}, but this bearing_tf reads up "
                    f"to {STATE_FORMAT}; upgrade bearing_tf."
                )
            if state["own_model"] and model is None:
                raise ValueError("This state was saved with a model of your own; give it again.")
            monitor = cls(**state["settings"], model=model)
            monitor._progress, tracker = _Progress(**state["progress"]), Tracker(**state["tracker"])
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise ValueError(f"This is not a monitor's saved state ({error!r}).") from None
        tracker.history = list(np.array(tracker.history, np.float32))
        if tracker.reference is not None:
            tracker.reference = np.array(tracker.reference, np.float32)
        monitor._tracker = tracker
        return monitor

    def save(self, path: PathLike) -> None:
        """Write `dumps` to a file, whole or not at all."""
        with atomic_path(path) as scratch:
            scratch.write_text(self.dumps())

    @classmethod
    def load(cls, path: PathLike, *, model: Any = None) -> "Monitor":
        """Carry on from `save`."""
        return cls.loads(Path(path).read_text(), model=model)
