"""The baseline methods that the monitor has to beat. Like it, none of these looks ahead."""

from collections.abc import Sequence

import numpy as np

from bearing_tf.rul.monitor.alarm import Cusum, choose_test
from bearing_tf.rul.monitor.examples import Life
from bearing_tf.rul.monitor.signature import DECIBELS, LEVEL
from bearing_tf.signals import Run, overall_rms
from bearing_tf.signals.spectra import recent_levels

_LEARNING = 100  # snapshots
_FITTED = 15


def three_sigma_alarm(run: Run, sigmas: float = 3.0) -> np.ndarray:
    """Where three snapshots in a row are `sigmas` above the mean RMS of the first 100.

    Args:
        run: The run to watch.
        sigmas: The threshold, in standard deviations of those first 100.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import three_sigma_alarm
        >>> bool(three_sigma_alarm(make_run(150, onset_s=1200))[-1])
        True
    """
    level = overall_rms(run.snapshots)
    high = level > level[:_LEARNING].mean() + sigmas * level[:_LEARNING].std()
    high[:_LEARNING] = False
    return np.convolve(high, np.ones(3))[: len(run)] == 3


def level_cusum_alarm(life: Life, training: Sequence[Life]) -> np.ndarray:
    """A CUSUM on the lower quartile of the bands' rise in decibels over their trailing median.

    Its allowance and threshold are chosen on the training lives, as the monitor's are. Of `life`, only the
    signatures are read.
    """

    def rise_db(each: Life) -> np.ndarray:
        level = each.heard[..., LEVEL].mean(axis=1)
        return DECIBELS * np.quantile(level - recent_levels(level), 0.25, axis=1, keepdims=True)

    lives = [(rise_db(each), each.last_healthy) for each in training]
    allowances, thresholds = np.arange(0.5, 4.1, 0.5).tolist(), np.arange(2.0, 11).tolist()
    test = Cusum(*choose_test(lives, allowances, thresholds))
    return np.array([test.update(each) for each in rise_db(life)[:, 0]])


def seconds_since_onset(run: Run, alarm: np.ndarray) -> np.ndarray:
    """During each alarm, the time since the snapshot before the three that raised it; else 0."""
    raised = np.maximum.accumulate(np.where(alarm, 0, np.arange(len(run)) + 1))
    return np.where(alarm, run.times_s - run.times_s[(raised - 3).clip(0, len(run) - 1)], 0)


def countdown(run: Run, alarm: np.ndarray, duration_s: float) -> np.ndarray:
    """The clock: relative RUL falls to 0 over a usual duration, from each alarm's onset."""
    return (1 - seconds_since_onset(run, alarm) / duration_s).clip(0)


def exponential_fit(run: Run, alarm: np.ndarray, failure_ratio: float) -> np.ndarray:
    """Relative RUL from a line through the latest log RMS, run on to a level of failure.

    Args:
        run: The run.
        alarm: Where to predict; elsewhere the answer is 1.
        failure_ratio: RMS at failure over the median of the first 100 snapshots.
    """
    level = np.log(overall_rms(run.snapshots))
    elapsed_s = seconds_since_onset(run, alarm)
    prediction = np.ones(len(run))
    for now in np.flatnonzero(alarm):
        failure = np.median(level[: min(now, _LEARNING)]) + np.log(failure_ratio)
        latest = slice(max(0, now - _FITTED), now + 1)
        slope, here = np.polyfit(run.times_s[latest] - run.times_s[now], level[latest], 1)
        remaining_s = max(0, failure - here) / max(slope, 1e-9)
        prediction[now] = remaining_s / (remaining_s + elapsed_s[now])
    return prediction


def failure_ratio(run: Run) -> float:
    """How many times louder a run ended than it began."""
    level = overall_rms(run.snapshots)
    return float(level[-3:].mean() / np.median(level[:_LEARNING]))
