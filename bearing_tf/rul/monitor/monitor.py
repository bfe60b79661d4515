"""The monitor that a user holds: one snapshot in, one report out."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bearing_tf.rul.monitor import migration
from bearing_tf.rul.monitor.alarm import Cusum
from bearing_tf.rul.monitor.baseline import LEAST_PERIOD, Baseline, Comparison
from bearing_tf.rul.monitor.channel import STATES, Channel, ChannelReport, Verdict
from bearing_tf.rul.monitor.quality import Measured, Reading, as_snapshot, measure
from bearing_tf.rul.monitor.remaining import Decline
from bearing_tf.signals import FaultOrders
from bearing_tf.signals.data import LENGTH_TOLERANCE, MIN_SAMPLES
from bearing_tf.storage import PathLike, atomic_path

STATE_FORMAT = 3
GAP = 3  # times the longest recent step between snapshots
OUTLIVED = 3  # times the longest life or decline in training
NOT_ESTIMATED = "the remaining life is not estimated"
_RECENT_STEPS = 20


class Report(NamedTuple):
    """What the monitor says of one snapshot. What it does not know is `None`.

    Attributes:
        snapshot: Its number, from 0.
        time_s: When it was taken.
        state: `learning`, `healthy`, `watch`, `degrading` or `no-data`.
        evidence: Why, in plain words.
        level_db: The rise of the RMS over the baseline, on the channel with the worst state.
        relative_rul: 1 until the onset, 0 at failure.
        rul_s: Remaining seconds. While an alarm stands, neither it nor `relative_rul` rises.
        rul_low_s, rul_high_s: A 90% interval for them.
        fault: Under an alarm, the part that all the evidence so far points to: `inner`, `outer` or
            `ball`. It needs a speed and a geometry.
        channels: Each channel's own state and figures; none if the snapshot could not be read.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul.monitor import Monitor
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> Monitor(25_600).update(run.snapshots[0])[:3]
        (0, None, 'learning')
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
    fault: str | None = None
    channels: tuple[ChannelReport, ...] = ()


@dataclass
class _Progress:
    """Counts and clocks. Ages leave out stops and gaps, when the machine was not measured."""

    count: int = 0
    time_s: float | None = None
    steps_s: list[float] = field(default_factory=list)  # between the latest snapshots
    shape: list[int] | None = None
    age_s: float = 0.0
    elapsed_s: float = 0.0  # since the suspected onset
    explained: str | None = None  # the reason that was last given for making no estimate
    pooled: bool = False  # whether one memory of format 1 still stands for all channels


@dataclass(eq=False)
class Monitor:
    """Follows one machine, each channel apart, and reports the worst channel's state.

    A report depends only on the snapshots given up to it.

    Args:
        sample_rate_hz: Samples a second within a snapshot.
        interval_s: Time between snapshots. Without it, give `update` each one's time, or get no
            remaining seconds.
        healthy: The first and last snapshot of a period that you know to be healthy. By default
            the first 20, and the monitor says so if it doubts them.
        accepted: Further such periods, such as one at a higher load. They widen the baseline.
        shaft_rpm, orders: With both, snapshots of ten revolutions or more are diagnosed, and each
            fault's harmonics are compared with their baseline.
        model: A monitor model or the path of one. By default the shipped one.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul.monitor import Monitor
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> monitor = Monitor(25_600, interval_s=10)
        >>> [monitor.update(snapshot).state for snapshot in run.snapshots][-1]
        'degrading'
    """

    sample_rate_hz: float
    interval_s: float | None = None
    _: KW_ONLY
    healthy: tuple[int, int] | None = None
    accepted: Sequence[tuple[int, int]] = ()
    shaft_rpm: float | None = None
    orders: FaultOrders | None = None
    model: Any = None

    def __post_init__(self) -> None:
        rate_hz, interval_s = self.sample_rate_hz, self.interval_s
        if not (rate_hz > 0 and (interval_s is None or interval_s > 0)):
            raise ValueError(
                f"The sample rate and interval must be positive: {rate_hz}, {interval_s}."
            )
        if bool(self.shaft_rpm) != bool(self.orders):
            raise ValueError("To name a fault, give both the speed and the bearing's geometry.")
        self.healthy = self.healthy and checked_period(self.healthy)
        self.accepted = list(map(checked_period, self.accepted))
        self.orders = self.orders and FaultOrders(*self.orders)
        self._metadata, self._detector, self._remaining = migration.open_model(self.model)
        self._progress, self._decline = _Progress(), Decline()
        self._channels: list[Channel] = []

    @property
    def count(self) -> int:
        """How many snapshots it has reported on."""
        return self._progress.count

    @property
    def time_s(self) -> float | None:
        """The time of the latest snapshot, if that is known."""
        return self._progress.time_s

    @property
    def samples(self) -> int | None:
        """The length of this machine's snapshots, once one has been seen."""
        return self._progress.shape[0] if self._progress.shape else None

    @property
    def cusum(self) -> Cusum:
        """A new test with the model's `allowance`, `threshold` and `strongest` step."""
        return Cusum(*self._metadata["test"])

    def reset(self) -> None:
        """Forget the bearing, as after a repair, and learn again. Snapshot numbers run on."""
        old = self._progress
        self._progress = _Progress(old.count, old.time_s, old.steps_s)
        self._channels, self._decline, self.healthy = [], Decline(), None

    def skip(self, why: str, time_s: float | None = None) -> Report:
        """Report a snapshot that was lost or could not be read."""
        self._advance(time_s)
        return self._report("no-data", why)

    def measure(self, snapshots: Sequence[np.ndarray]) -> list[Measured]:
        """The first half of `update`, which changes nothing and is faster for several at once."""
        shaped = list(map(as_snapshot, snapshots))
        return measure(shaped, self.sample_rate_hz, self.shaft_rpm, self.orders) if shaped else []

    def update(self, snapshot: np.ndarray, time_s: float | None = None) -> Report:
        """Report on one snapshot, `(samples,)` or `(samples, channels)`, in any unit."""
        return self.report_on(self.measure([snapshot])[0], time_s)

    def accept(self, snapshots: Sequence[np.ndarray]) -> None:
        """Add snapshots to the baseline. Give five or more of a condition that you know is healthy."""
        for measured in self.measure(snapshots):
            if why := self._misfit(measured):
                raise ValueError(f"A snapshot cannot be accepted, because {why}.")
            self._accept(measured)

    def remeasure(self, snapshots: Iterable[np.ndarray]) -> None:
        """Make the baseline again from its own snapshots, as after a change of geometry.

        With none, it only forgets the harmonics and the faults that it found by the old geometry.
        """
        baselines: dict[int, Baseline] = defaultdict(Baseline)
        for (measured,) in (self.measure([each]) for each in snapshots):
            for at, reading in enumerate([] if self._misfit(measured) else measured.readings):
                baselines[at].accept(reading)
        for at, channel in enumerate(self._channels):
            channel.baseline.forget_lines()
            channel.baseline = baselines[at] if baselines[at].lowest else channel.baseline

    @property
    def is_measured_in_full(self) -> bool:
        """Whether the baseline has the noise floor, which earlier releases did not keep."""
        return all("floor" in each.baseline.highest or each.learning for each in self._channels)

    def report_on(self, measured: Measured, time_s: float | None = None) -> Report:
        """The second half of `update`."""
        number, (step_s, gap) = self.count, self._advance(time_s)
        if why := self._misfit(measured):
            return self._report("no-data", why)
        first, last = self.healthy or (0, -1)
        if number < first:
            return self._report("learning", "waiting for the period that you named healthy")
        if any(start <= number <= end for start, end in self.accepted):
            self._accept(measured)
        steps = zip(self._channels, measured.readings, self._scored(measured.readings), strict=True)
        verdicts = [
            each.update(read, scored, number, number <= last) for each, read, scored in steps
        ]
        channels = tuple(each.report for each in verdicts)
        worst = max(range(len(channels)), key=lambda at: _badness(channels[at]))
        state, evidence = channels[worst].state, verdicts[worst].evidence
        if len(verdicts) > 1 and state not in ("healthy", "learning"):
            evidence = f"channel {worst}: {evidence}"
        if gap:
            state, evidence = "watch" if state == "healthy" else state, f"{gap}; {evidence}"
        # All channels under alarm vote, so that the name does not flip between two of them.
        votes = sum((Counter(each.votes) for each in self._channels if each.fault), Counter())
        fault = votes.most_common(1)[0][0] if votes and state == "degrading" else None
        self._follow_decline(verdicts, step_s)
        life = (evidence,) if state in ("learning", "no-data") else self._life_left(state, evidence)
        report = self._report(state, life[0], channels[worst].level_db, *life[1:])
        return report._replace(fault=fault, channels=channels)

    def _scored(self, readings: list[Reading]) -> list[tuple[Comparison, float] | None]:
        """Each channel's comparison with its baseline and the network's score, if it has a baseline."""
        pairs = zip((each.baseline for each in self._channels), readings, strict=True)
        compared = [each.compare(reading) if each.lowest else None for each, reading in pairs]
        # One call to the network serves all channels, since each call has a cost of its own.
        contrasts = [each.contrasts for each in compared if each]
        scores = iter(self._detector(np.array(contrasts)).max(axis=1).tolist() if contrasts else ())
        return [(each, next(scores)) if each else None for each in compared]

    def _accept(self, measured: Measured) -> None:
        for channel, reading in zip(self._channels, measured.readings, strict=True):
            channel.baseline.accept(reading)
            channel.trusted = True

    def _advance(self, time_s: float | None) -> tuple[float, str]:
        """Move the clock on. Returns the step that the bearing aged by, and any gap in words."""
        progress = self._progress
        if time_s is None and self.interval_s:
            time_s = 0.0 if progress.time_s is None else progress.time_s + self.interval_s
        step_s, gap = 0.0, ""
        if time_s is not None and progress.time_s is not None:
            step_s = float(time_s - progress.time_s)
            if not step_s > 0:
                raise ValueError(
                    f"time_s must increase, but went from {progress.time_s} to {time_s}."
                )
            if len(progress.steps_s) >= 5 and step_s >= GAP * max(progress.steps_s):
                gap = f"a gap of {step_s:,.0f} s since the last snapshot"
            progress.steps_s = [*progress.steps_s[1 - _RECENT_STEPS :], step_s]
            usual_s = statistics.median(progress.steps_s)
            step_s = usual_s if step_s >= GAP * usual_s else step_s
        progress.count += 1
        progress.time_s = None if time_s is None else float(time_s)
        return step_s, gap

    def _misfit(self, measured: Measured) -> str | None:
        """Why a snapshot cannot be compared with the earlier ones. Sets up the channels."""
        progress, (samples, count) = self._progress, measured.shape
        if not measured.readings:
            return f"{samples} samples are too few; {MIN_SAMPLES} are needed"
        usual = progress.shape or [0, 0]
        if count != usual[1] or abs(samples - usual[0]) > LENGTH_TOLERANCE * usual[0]:
            if not all(each.learning for each in self._channels):
                return f"its shape is {measured.shape}, not {tuple(usual)}; if that lasts, give --reset-at"
            progress.pooled = False
            progress.shape, self._channels = [samples, count], []  # learn again in this shape
        if not self._channels:
            self._channels = [Channel(self.cusum) for _ in range(count)]
        if progress.pooled:
            if flaws := [each.flaw for each in measured.readings if each.flaw]:
                return f"the signal {flaws[0]}"
            signatures = [each.signature for each in measured.readings]
            self._channels = migration.split_pooled(self._channels[0], signatures)
            progress.pooled = False
        return None

    def _follow_decline(self, verdicts: list[Verdict], step_s: float) -> None:
        """A decline lasts for as long as any channel has evidence of damage."""
        progress = self._progress
        if all(each.report.state == "no-data" and each.contrast is None for each in verdicts):
            return
        progress.age_s += step_s
        progress.elapsed_s += step_s
        if contrasts := [each.contrast for each in verdicts if each.contrast is not None]:
            self._remaining.observe(self._decline, np.array(contrasts))
        elif not any(channel.alarm.total for channel in self._channels):
            progress.elapsed_s, self._decline = 0.0, Decline()

    def _life_left(self, state: str, evidence: str) -> tuple:
        """A report's evidence, and its figures from `relative_rul` on."""
        progress, why, alarm = self._progress, self.why_not_estimated, state == "degrading"
        if not alarm and self._decline.count < 2:
            return evidence, None if why and state == "watch" else 1.0
        if why:
            if alarm and why != progress.explained:
                progress.explained = why
                evidence += f"; {NOT_ESTIMATED}, because {why}"
            return (evidence,)
        unit_s = self._metadata["interval_s"]
        age = max(progress.elapsed_s, self.step_s or 0) / unit_s
        estimate = self._remaining.estimate(self._decline, age, unit_s, binding=alarm)
        if not alarm:
            return evidence, estimate.relative_rul
        return evidence + ("" if estimate.rul_s else "; failure is overdue"), *estimate

    @property
    def step_s(self) -> float | None:
        """The usual time between snapshots, if that is known."""
        steps_s = self._progress.steps_s
        return self.interval_s or (statistics.median(steps_s) if steps_s else None)

    @property
    def why_not_estimated(self) -> str | None:
        """Why the training runs say nothing about this machine's remaining life, if that is so."""
        metadata, progress, step_s = self._metadata, self._progress, self.step_s
        if step_s is None:
            return "the time between snapshots is not known"
        ours = (self.sample_rate_hz, self.samples or 0, step_s)
        theirs = (metadata["sample_rate_hz"], metadata["samples"], metadata["interval_s"])
        tolerances = (0.02, LENGTH_TOLERANCE, 0.5)
        if any(abs(a / b - 1) > most for a, b, most in zip(ours, theirs, tolerances, strict=True)):
            return (
                "the model was trained on a different machine ({:g} Hz, {} samples, every {:g} s); "
                "train one on your own runs to failure"
            ).format(*theirs)
        if progress.age_s > OUTLIVED * metadata["longest_life_s"]:
            return "this bearing has far outlived every one that the model learned from"
        if progress.elapsed_s > OUTLIVED * metadata["longest_decline_s"]:
            return "this decline has far outlasted every one that the model learned from"
        return None

    def notice(self, why: str) -> Report:
        """A `no-data` report on no snapshot. It changes nothing, and carries the next number."""
        return self._report("no-data", why)._replace(snapshot=self.count)

    def _report(self, state: str, evidence: str, *numbers: Any) -> Report:
        if state == "no-data" and any(each.alarm.raised for each in self._channels):
            evidence += "; the alarm still stands"
        return Report(self.count - 1, self._progress.time_s, state, evidence, *numbers)

    def dumps(self) -> str:
        """The monitor's whole memory as JSON. The model is not part of it."""
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        del settings["model"]
        parts = {"progress": asdict(self._progress), "channels": list(map(asdict, self._channels))}
        state = {"format_version": STATE_FORMAT, "settings": settings, **parts}
        state |= {"decline": asdict(self._decline), "own_model": self.model is not None}
        return json.dumps(state, default=lambda array: array.tolist())

    @classmethod
    def loads(cls, text: str, *, model: Any = None) -> Monitor:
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
            state = migration.upgrade_state(state, monitor._metadata["test"])
            monitor._progress = _Progress(**state["progress"])
            monitor._decline = Decline(**state["decline"])
            monitor._channels = list(map(Channel.from_dict, state["channels"]))
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise ValueError(f"This is not a monitor's saved state ({error!r}).") from None
        return monitor

    def save(self, path: PathLike) -> None:
        """Write `dumps` to a file, whole or not at all."""
        with atomic_path(path) as scratch:
            scratch.write_text(self.dumps())

    @classmethod
    def load(cls, path: PathLike, *, model: Any = None) -> Monitor:
        """Carry on from `save`."""
        return cls.loads(Path(path).expanduser().read_text(), model=model)


def checked_period(period: Sequence[int]) -> tuple[int, int]:
    first, last = period
    if not 0 <= first <= last - LEAST_PERIOD + 1:
        raise ValueError(f"A healthy period needs {LEAST_PERIOD} snapshots or more, not {period}.")
    return first, last


def _badness(channel: ChannelReport) -> tuple[int, float]:
    return STATES.index(channel.state), channel.level_db or 0.0
