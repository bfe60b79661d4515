"""Turn each window into the short sequence that a recurrent network reads."""

from collections.abc import Callable

import numpy as np
import scipy.fft
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.diagnosis.splits import Cut, Windows
from bearing_tf.signals import FAULTS
from bearing_tf.signals.envelope import demodulate
from bearing_tf.signals.spectra import TINY

HARMONICS = 3


def _raw(windows: Windows) -> np.ndarray:
    """The samples themselves, in 16 consecutive frames."""
    return windows.unit_samples.reshape(len(windows.samples), 16, -1)


def _spectrum(windows: Windows) -> np.ndarray:
    """Four log spectra, each the mean of three overlapping pieces, 3/8 of the window long."""
    cut = windows.cut
    assert isinstance(cut, Cut)
    length, hop = cut.length * 3 // 8, cut.length // 8
    taper = scipy.signal.get_window(("tukey", 0.3), length).astype(np.float32)
    pieces = sliding_window_view(windows.unit_samples, length, axis=1)[:, ::hop] * taper
    top = int(length * cut.top_hz / cut.sample_rate_hz)
    power = np.abs(scipy.fft.rfft(pieces)[..., 1:top]) ** 2 / np.sum(taper**2)
    return np.log(sliding_window_view(power, 3, axis=1).mean(axis=-1) + 0.01)


def _envelope(windows: Windows) -> np.ndarray:
    """A step for each harmonic: how deeply the envelope is modulated at each fault frequency.

    This keeps the rhythm of the impacts, which a kind of fault sets, and drops their timbre, by
    which a network can recognise one physical bearing. Windows of a `TurnCut` hold an envelope
    already, of the best band. For windows of a waveform, the band is fixed.
    """
    rates = windows.origin[list(FAULTS)].to_numpy()
    if np.isnan(rates).any():
        raise ValueError("The envelope front end needs each recording's shaft speed and geometry.")
    cut = windows.cut
    swing = _upper_band_swing(windows, cut) if isinstance(cut, Cut) else windows.samples
    depth = 2 * np.abs(scipy.fft.rfft(swing, 4 * cut.length)) / cut.length
    slip = np.linspace(0.99, 1.01, 7)
    places = 4 * np.arange(1, HARMONICS + 1)[:, None, None] * rates[:, None, :, None] * slip
    lines = np.rint(places).astype(int).clip(0, depth.shape[1] - 1)
    return depth[np.arange(len(depth))[:, None, None, None], lines].max(axis=-1)


def _upper_band_swing(windows: Windows, cut: Cut) -> np.ndarray:
    """The envelope of the upper half of a waveform's band, over its mean, less 1."""
    spectrum = scipy.fft.rfft(windows.unit_samples, norm="forward")[:, :-1]
    first = int(cut.length * cut.top_hz / 2 / cut.sample_rate_hz) + 1
    envelope = demodulate(spectrum, np.array([first]), spectrum.shape[1] - first, cut.length)[:, 0]
    return envelope / (envelope.mean(axis=1, keepdims=True) + TINY) - 1


FRONT_ENDS: dict[str, Callable[[Windows], np.ndarray]] = {
    "spectrum": _spectrum,
    "envelope": _envelope,
    "raw": _raw,
}


def to_frames(windows: Windows, front_end: str = "spectrum") -> np.ndarray:
    """Shape `(windows, steps, features)`. A sensor's gain drops out of every front end."""
    if front_end not in FRONT_ENDS:
        raise ValueError(f"front_end must be one of {', '.join(FRONT_ENDS)}, not {front_end!r}.")
    if front_end != "envelope" and not isinstance(windows.cut, Cut):
        raise ValueError(f"Windows of a TurnCut need the envelope front end, not {front_end!r}.")
    count = len(windows.samples)
    blocks = np.array_split(np.arange(count), count // 256 + 1)  # to stay in the processor's cache
    frames = [FRONT_ENDS[front_end](windows.take(rows)) for rows in blocks]
    return np.concatenate(frames, dtype=np.float32)
