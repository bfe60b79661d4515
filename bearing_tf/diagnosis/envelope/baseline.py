"""Compare a recording with an earlier one from the same sensor on the same machine."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bearing_tf.diagnosis.envelope.classifier import Thresholds
from bearing_tf.diagnosis.envelope.verdict import Verdict
from bearing_tf.signals.indicators import Indicators, Rise
from bearing_tf.signals.severity import unit_ratio

SPEED_RATIO = 1.2  # the most between the two; vibration rises with speed, by 2 to 3 dB over this


class Change(IntEnum):
    """How far the indicators have risen."""

    NONE = 0
    SLIGHT = 1  # the floor has risen past the scatter of sound machines, or fallen past twice that
    MARKED = 2  # either has risen past twice its scatter
    CLEAR = 3


class Baseline(NamedTuple):
    """All that a comparison needs of a recording, without its samples.

    Attributes:
        indicators, faults: As in its `Verdict`.
        shaft_rpm: The measured speed, or else the stated one.
        unit: Of its signal.
        good_signal: Whether a fault would have shown in it.
    """

    indicators: Indicators
    faults: tuple[str, ...]
    shaft_rpm: float
    unit: str | None
    good_signal: bool

    @classmethod
    def of(cls, verdict: Verdict) -> Baseline:
        rpm = verdict.measured_rpm or verdict.evidence.shaft_rpm
        return cls(verdict.indicators, verdict.faults, rpm, verdict.part.unit, verdict.good_signal)


class Comparison(NamedTuple):
    """The outcome.

    Attributes:
        baseline_faults: The faults that the baseline itself shows.
        rise, change: `None` if the two cannot be compared.
        obstacle: Then why, as the end of a sentence.
    """

    baseline_faults: tuple[str, ...]
    rise: Rise | None = None
    change: Change | None = None
    obstacle: str | None = None


def compare(now: Baseline, baseline: Baseline, thresholds: Thresholds) -> Comparison:
    if obstacle := _obstacle(now, baseline):
        return Comparison(baseline.faults, obstacle=obstacle)
    rise = now.indicators.rise_over(baseline.indicators)
    gain_db = 20 * float(np.log10(unit_ratio(now.unit, baseline.unit) or 1))
    rise = rise._replace(floor_db=rise.floor_db + gain_db)
    return Comparison(baseline.faults, rise, _change(rise, thresholds))


def _obstacle(now: Baseline, baseline: Baseline) -> str | None:
    if not baseline.good_signal:
        return "its own signal is too poor to judge; diagnose it alone to see why"
    if unit_ratio(now.unit, baseline.unit) is None:
        return "it is an acceleration and this is a velocity"
    if bool(now.unit) != bool(baseline.unit):
        return "only one of the two states its unit; if they share it, give that unit"
    if not now.indicators.has_floor:
        return "this recording is sampled too slowly"
    if abs(np.log(now.shaft_rpm / baseline.shaft_rpm)) > np.log(SPEED_RATIO):
        return f"it was recorded at {baseline.shaft_rpm:,.0f} rpm, and vibration changes with speed"
    return None


def _change(rise: Rise, thresholds: Thresholds) -> Change:
    floor_db, lines_db = rise.floor_db, max(rise.lines_db.values())
    if floor_db >= thresholds.floor_clear_db or lines_db >= thresholds.lines_clear_db:
        return Change.CLEAR
    if floor_db > 2 * thresholds.floor_scatter_db or lines_db > 2 * thresholds.lines_scatter_db:
        return Change.MARKED
    steady = -2 * thresholds.floor_scatter_db <= floor_db <= thresholds.floor_scatter_db
    return Change.NONE if steady else Change.SLIGHT
