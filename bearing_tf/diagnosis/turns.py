"""The input that transfers between machines: the envelope, against the angle of the shaft."""

from dataclasses import dataclass

import numpy as np

from bearing_tf.signals import Recording
from bearing_tf.signals.angular import EDGE_REVOLUTIONS, envelope_by_angle


@dataclass(frozen=True)
class TurnCut:
    """Windows that hold the envelope of the band that shows the fault frequencies best.

    Each recording is demodulated at its own sample rate, so its resonance may lie anywhere. It
    needs a `shaft_rpm` and `orders`.

    Attributes:
        turns: Revolutions of the shaft in a window.
        samples_per_turn: Samples in a revolution; over twice the highest order that is kept.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import TurnCut, cut_windows
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> cut_windows(recordings, 5, cut=TurnCut()).samples.shape
        (10, 1536)
    """

    turns: int = 12
    samples_per_turn: int = 128

    @property
    def length(self) -> int:
        return self.turns * self.samples_per_turn

    def prepare(self, recording: Recording) -> tuple[np.ndarray, float]:
        """The envelope to cut windows from, and the seconds that one window spans."""
        envelope = envelope_by_angle(recording, self.turns, self.samples_per_turn)
        return envelope, self.turns * 60 / (recording.shaft_rpm or np.nan)

    def suits(self, recording: Recording) -> bool:
        """Whether the recording gives at least one window."""
        return bool(recording.orders) and recording.turns >= self.turns + EDGE_REVOLUTIONS
