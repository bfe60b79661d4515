"""The input that transfers between machines: the envelope, against the angle of the shaft."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from bearing_tf.diagnosis.envelope.evidence import HARMONICS, gather
from bearing_tf.diagnosis.envelope.grounds import check
from bearing_tf.signals import Recording
from bearing_tf.signals.envelope import LINES_PER_ORDER, stretches

EDGE_TURNS = 3  # the analysis drops one at each end, and the speed may be a little off


@dataclass(frozen=True)
class TurnCut:
    """Windows that hold the envelope of the band that shows the fault frequencies best.

    Each recording is demodulated at its own sample rate, so its resonance may lie anywhere. It
    needs a `shaft_rpm` and `orders`.

    Attributes:
        turns: Of the shaft, in a window.
        samples_per_turn: Over twice the highest order that is kept.

    Example:
        >>> cut_windows(recordings, 5, cut=TurnCut()).samples.shape
        (10, 1536)
    """

    turns: int = 12
    samples_per_turn: int = 128

    @property
    def length(self) -> int:
        return self.turns * self.samples_per_turn

    def suits(self, recording: Recording) -> bool:
        """Whether the recording gives at least one window."""
        return bool(recording.orders) and recording.turns >= self.turns + EDGE_TURNS


def envelope_by_turns(recording: Recording, cut: TurnCut) -> np.ndarray:
    """The squared envelope about its mean of 1, at `cut.samples_per_turn`."""
    if not (recording.shaft_rpm and recording.orders):
        raise ValueError(f"{recording.name} needs a shaft speed and a geometry for this model.")
    if not cut.suits(recording):
        raise ValueError(
            f"{recording.name} gives {recording.turns:.1f} turns of the shaft here, but one window "
            f"takes {cut.turns + EDGE_TURNS}."
        )
    check(recording)
    parts = []
    for signal in stretches(recording.signal, len(recording.signal) / recording.turns):
        evidence = gather(replace(recording, signal=signal))
        analysis = evidence.analysis
        orders = np.outer([each.order for each in evidence.faults.values()], HARMONICS)
        lines = np.rint(orders * LINES_PER_ORDER).astype(int).clip(0, len(analysis.orders) - 1)
        shown = (analysis.depth[:, lines] @ (1 / HARMONICS)).max(axis=1)
        envelope = analysis.envelopes[shown.argmax() if shown.any() else -2]
        spectrum = scipy.fft.rfft(envelope - 1, norm="forward")
        spectrum = spectrum[: int(analysis.orders[-1] * analysis.turns)]
        # A family of shaft harmonics far from the stated speed may be another machine's.
        speed = evidence.speed if evidence.speed_agrees else 1
        samples = round(analysis.turns * speed * cut.samples_per_turn)
        parts.append(scipy.fft.irfft(spectrum, max(samples, cut.length), norm="forward"))
    return np.concatenate(parts, dtype=np.float32)
