"""Whether a channel is a waveform at all: missing, flat, dead or clipped samples."""

import warnings

import numpy as np

from bearing_tf.signals.data import Run
from bearing_tf.signals.features import overall_rms

DEAD_SAMPLES = 256  # equal in a row; no live sensor stays so still


def flaw(signal: np.ndarray) -> str | None:
    """What makes one channel unusable, as the end of a sentence about it; `None` if nothing does."""
    finite = np.isfinite(signal)
    if not finite.all():
        cause = "is truncated" if finite[:-1].all() else "has missing samples"
        return f"{cause}: sample {finite.argmin() + 1} is empty, NaN or infinite"
    same = signal[1:] == signal[:-1]
    repeats = np.count_nonzero(same)
    if repeats > 0.98 * len(same):
        return "is flat: the sensor may be dead"
    if repeats >= DEAD_SAMPLES:
        # Two still blocks in a row are far quicker to find than the longest run.
        size = DEAD_SAMPLES // 2
        still = same[: len(same) // size * size].reshape(-1, size).all(axis=1)
        if (pairs := still[1:] & still[:-1]).any():
            return f"is flat from about sample {pairs.argmax() * size + 1}: the sensor dropped out"
    return None


def is_clipped(signal: np.ndarray) -> bool:
    """Whether samples pile up at the very top or bottom, as they do at a sensor's limit."""
    at_limit = np.count_nonzero(signal == signal.max()) + np.count_nonzero(signal == signal.min())
    return bool(at_limit > max(8, 0.002 * len(signal)) and at_limit < 0.98 * len(signal))


def until_stopped(run: Run) -> Run:
    """The run without any last snapshots at under half its usual RMS, which a warning names."""
    level = overall_rms(run.snapshots)
    last = np.flatnonzero(level >= np.quantile(level, 0.25) / 2)[-1]
    if last == len(run) - 1:
        return run
    warnings.warn(
        f"{run.name} ends with {len(run) - 1 - last} snapshot(s) of a stopped machine, from number "
        f"{last + 1} at {run.times_s[last + 1]:,.0f} s on; they are left out.",
        stacklevel=2,
    )
    return run.until(run.times_s[last])
