"""From windows, shape `(windows, samples)`, to sequences, shape `(windows, steps, features)`."""

import numpy as np
import scipy  # loads `scipy.signal`, which takes a second, only when it is used
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.signals.envelope import demodulate
from bearing_tf.signals.spectra import TINY

HARMONICS = 3


def log_spectra(windows: np.ndarray, sample_rate_hz: float, top_hz: float) -> np.ndarray:
    """Four log spectra, each the mean of three overlapping pieces, 3/8 of the window long."""
    length, hop = windows.shape[1] * 3 // 8, windows.shape[1] // 8
    taper = scipy.signal.get_window(("tukey", 0.3), length).astype(np.float32)
    pieces = sliding_window_view(windows, length, axis=1)[:, ::hop] * taper
    top = int(length * top_hz / sample_rate_hz)
    power = np.abs(scipy.fft.rfft(pieces)[..., 1:top]) ** 2 / np.sum(taper**2)
    return np.log(sliding_window_view(power, 3, axis=1).mean(axis=-1) + 0.01)


def harmonic_depths(envelopes: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """A step for each harmonic: how deeply the envelope is modulated at each fault frequency.

    This keeps the periodicity of the impacts, which depends on the kind of fault. It drops the
    resonances that they excite, by which a network can recognise one physical bearing.

    Args:
        envelopes: Each over its mean, less 1.
        cycles: Of each fault frequency in a window, shape `(windows, faults)`.
    """
    if np.isnan(cycles).any():
        raise ValueError("The envelope front end needs each recording's shaft speed and geometry.")
    length = envelopes.shape[1]
    depth = 2 * np.abs(scipy.fft.rfft(envelopes, 4 * length)) / length
    slip = np.linspace(0.99, 1.01, 7)
    places = 4 * np.arange(1, HARMONICS + 1)[:, None, None] * cycles[:, None, :, None] * slip
    lines = np.rint(places).astype(int).clip(0, depth.shape[1] - 1)
    return depth[np.arange(len(depth))[:, None, None, None], lines].max(axis=-1)


def upper_band_envelopes(windows: np.ndarray, sample_rate_hz: float, top_hz: float) -> np.ndarray:
    """The envelope of each waveform above half of `top_hz`, over its mean, less 1."""
    length = windows.shape[1]
    spectrum = scipy.fft.rfft(windows, norm="forward")[:, :-1]
    first = int(length * top_hz / 2 / sample_rate_hz) + 1
    envelope = demodulate(spectrum, np.array([first]), spectrum.shape[1] - first, length)[:, 0]
    return envelope / (envelope.mean(axis=1, keepdims=True) + TINY) - 1
