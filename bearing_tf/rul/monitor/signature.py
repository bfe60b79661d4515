"""What the monitor measures in a snapshot."""

import math

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.signals import band_levels
from bearing_tf.signals.spectra import TINY

LEVEL, IMPULSIVENESS, REGULARITY, PERIODICITY = range(4)
BANDS = 32
SHAPE = (BANDS, 4)  # of one channel's signature
WIDE_BANDS = 4  # in which the periodicity is measured
DECIBELS = 10 / math.log(10)  # in one unit of log power
_SCALES = np.array([1, 2, 4, 4], np.float32)
_FRAME = 32  # samples; shorter than the time between two impacts
_TAPER = np.hanning(_FRAME).astype(np.float32)


def signatures(snapshots: np.ndarray) -> np.ndarray:
    """`(snapshots, samples, channels)` to `(snapshots, channels, *SHAPE)`.

    For each band:
    - its log power;
    - its impulsiveness: log of the mean power of short frames, less the mean of their logs;
    - its regularity: the highest autocorrelation of those frames' amplitudes;
    - its periodicity: the same over a wider band, for impacts that come at least four times in the
      snapshot. A defect on a race has it. An impact once a revolution, in a short snapshot, has not.

    A gain, or any other linear change between bearing and file, moves only the first.
    """
    blocks = range(0, len(snapshots), 64)
    return np.concatenate([_signatures(snapshots[at : at + 64]) for at in blocks])


def _signatures(snapshots: np.ndarray) -> np.ndarray:
    signal = np.array(snapshots.swapaxes(1, 2), np.float32, order="C")
    signal -= signal.mean(axis=-1, keepdims=True)
    signal /= signal.std(axis=-1, keepdims=True) + TINY
    frames = sliding_window_view(signal, _FRAME, axis=-1)[:, :, :: _FRAME // 2] * _TAPER
    amplitude = np.abs(scipy.fft.rfft(frames)[..., 1:]).swapaxes(2, 3) + 1e-4
    power = amplitude**2 / np.exp(2 * np.log(amplitude).mean(axis=-1, keepdims=True))
    impulsiveness = np.log(power.mean(axis=-1))

    count = amplitude.shape[-1]
    regularity = _autocorrelation(amplitude, count // 2)[..., 4:].max(axis=-1)
    wide = power.reshape(*power.shape[:2], WIDE_BANDS, -1, count).mean(axis=3)
    echoes = _autocorrelation(np.sqrt(wide), count // 4)
    # A peak counts only above the dip before it, so that one impact's ringing is no periodicity.
    periodicity = (echoes - np.minimum.accumulate(echoes, axis=-1).clip(0))[..., 3:].max(axis=-1)

    level = band_levels(snapshots, BANDS).swapaxes(1, 2)
    parts = (level, impulsiveness, regularity, periodicity)
    by_band = [np.repeat(part, BANDS // part.shape[2], axis=2) for part in parts]
    return np.stack(by_band, axis=-1, dtype=np.float32)


def _autocorrelation(envelopes: np.ndarray, lags: int) -> np.ndarray:
    """The autocorrelation along the last axis, from lag 0."""
    swing = envelopes - envelopes.mean(axis=-1, keepdims=True)
    padded = scipy.fft.next_fast_len(swing.shape[-1] + lags, real=True)
    echoes = scipy.fft.irfft(np.abs(scipy.fft.rfft(swing, padded)) ** 2, padded)[..., :lags]
    return echoes / (echoes[..., :1] + TINY)


def encode(contrasts: np.ndarray) -> np.ndarray:
    """The network's input: the four quantities on one scale, with their extremes tamed."""
    return np.arcsinh(contrasts * _SCALES, dtype=np.float32)


def rms_db(signature: np.ndarray) -> float:
    """The RMS of a signature's snapshot, in decibels."""
    return DECIBELS * math.log(np.exp(signature[:, LEVEL], dtype=float).sum())
