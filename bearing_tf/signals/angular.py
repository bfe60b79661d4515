"""Order tracking: the envelope against the angle of the shaft, in place of time."""

from dataclasses import replace

import numpy as np
import scipy.fft

from bearing_tf.signals.data import Recording
from bearing_tf.signals.envelope import LINES_PER_ORDER, stretches
from bearing_tf.signals.evidence import check_analysable, gather
from bearing_tf.signals.lines import HARMONICS

EDGE_REVOLUTIONS = 3  # the analysis drops one at each end, and the speed may be a little off


def envelope_by_angle(recording: Recording, revolutions: int, per_revolution: int) -> np.ndarray:
    """The squared envelope of the band that shows the fault frequencies best, about its mean of 1.

    Args:
        recording: With a `shaft_rpm` and `orders`.
        revolutions: The fewest that the result must span.
        per_revolution: Samples of the result in one revolution.
    """
    if not (recording.shaft_rpm and recording.orders):
        raise ValueError(f"{recording.name} needs a shaft speed and a geometry for this model.")
    if recording.turns < revolutions + EDGE_REVOLUTIONS:
        raise ValueError(
            f"{recording.name} gives {recording.turns:.1f} revolutions of the shaft here, but one "
            f"window takes {revolutions + EDGE_REVOLUTIONS}."
        )
    check_analysable(recording)
    parts = []
    for signal in stretches(recording.signal, len(recording.signal) / recording.turns):
        evidence = gather(replace(recording, signal=signal))
        analysis, speed = evidence.analysis, evidence.speed.ratio
        orders = np.outer([speed * each.order for each in evidence.faults.values()], HARMONICS)
        lines = np.rint(orders * LINES_PER_ORDER).astype(int).clip(0, len(analysis.orders) - 1)
        shown = (analysis.depth[:, lines] @ (1 / HARMONICS)).max(axis=1)
        envelope = analysis.envelopes[shown.argmax() if shown.any() else -2]
        spectrum = scipy.fft.rfft(envelope - 1, norm="forward")
        spectrum = spectrum[: int(analysis.orders[-1] * analysis.revolutions)]
        samples = round(analysis.revolutions * speed * per_revolution)
        parts.append(
            scipy.fft.irfft(spectrum, max(samples, revolutions * per_revolution), norm="forward")
        )
    return np.concatenate(parts, dtype=np.float32)
