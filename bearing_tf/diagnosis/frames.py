"""Turn each window into the short sequence that a recurrent network reads."""

import numpy as np

from bearing_tf.diagnosis.splits import Cut, Windows
from bearing_tf.signals import FAULTS
from bearing_tf.signals.frames import harmonic_depths, log_spectra, upper_band_envelopes

WAVEFORMS = ("raw", "waveform")
FRONT_ENDS = ("spectrum", "envelope", *WAVEFORMS)


def to_frames(windows: Windows, front_end: str = "spectrum") -> np.ndarray:
    """Turn each window into a sequence. A sensor's gain drops out of every front end.

    Args:
        windows: From `cut_windows`.
        front_end: `spectrum` gives four log spectra, and `envelope` the depth of three harmonics of
            each fault frequency. `raw` folds the waveform into 16 pieces, for a recurrent network;
            `waveform` leaves it whole, with one feature, for a convolutional one.

    Returns:
        Shape `(windows, steps, features)`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, to_frames
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> to_frames(windows, "raw").shape
        (40, 16, 128)
    """
    if front_end not in FRONT_ENDS:
        raise ValueError(f"front_end must be one of {', '.join(FRONT_ENDS)}, not {front_end!r}.")
    if front_end != "envelope" and not isinstance(windows.cut, Cut):
        raise ValueError(f"Windows of a TurnCut need the envelope front end, not {front_end!r}.")
    count = len(windows.samples)
    blocks = np.array_split(np.arange(count), count // 256 + 1)  # to stay in the processor's cache
    frames = [_frames(windows.take(rows), front_end) for rows in blocks]
    return np.concatenate(frames, dtype=np.float32)


def _frames(windows: Windows, front_end: str) -> np.ndarray:
    cut, cycles = windows.cut, windows.origin[list(FAULTS)].to_numpy()
    if not isinstance(cut, Cut):  # these windows are envelopes already
        return harmonic_depths(windows.samples, cycles)
    samples = windows.unit_samples
    if front_end == "spectrum":
        return log_spectra(samples, cut.sample_rate_hz, cut.top_hz)
    if front_end == "envelope":
        return harmonic_depths(
            upper_band_envelopes(samples, cut.sample_rate_hz, cut.top_hz), cycles
        )
    return samples.reshape(len(samples), 16, -1) if front_end == "raw" else samples[..., None]
