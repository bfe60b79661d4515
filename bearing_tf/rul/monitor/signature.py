"""What the monitor measures in a snapshot."""

import math

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.signals import band_levels
from bearing_tf.signals.spectra import TINY

LEVEL, IMPULSIVENESS, REGULARITY = range(3)
BANDS = 32
DECIBELS = 10 / np.log(10)  # in one unit of log power
_SCALES = np.array([1, 2, 4], np.float32)
_FRAME = 32  # samples; shorter than the time between two impacts
_TAPER = np.hanning(_FRAME).astype(np.float32)


def signatures(snapshots: np.ndarray) -> np.ndarray:
    """`(snapshots, samples, channels)` to `(snapshots, channels, BANDS, 3)`.

    For each band:
    - its log power;
    - its impulsiveness: log of the mean power of short frames, less the mean of their logs;
    - its regularity: the highest autocorrelation of those frames' amplitudes.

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
    impulsiveness = np.log(np.mean(amplitude**2, axis=-1)) - 2 * np.log(amplitude).mean(axis=-1)

    count = amplitude.shape[-1]
    swing = amplitude - amplitude.mean(axis=-1, keepdims=True)
    padded = scipy.fft.next_fast_len(count * 3 // 2, real=True)
    echoes = scipy.fft.irfft(np.abs(scipy.fft.rfft(swing, padded)) ** 2, padded)
    regularity = echoes[..., 4 : count // 2].max(axis=-1) / (echoes[..., 0] + TINY)

    texture = np.stack([impulsiveness, regularity], axis=-1)
    texture = np.repeat(texture, BANDS // texture.shape[2], axis=2)
    level = band_levels(snapshots, BANDS).swapaxes(1, 2)[..., None]
    return np.concatenate([level, texture], axis=-1, dtype=np.float32)


def encode(contrasts: np.ndarray) -> np.ndarray:
    """The network's input: the three quantities on one scale, with their extremes tamed."""
    return np.arcsinh(contrasts * _SCALES, dtype=np.float32)


def loudness_db(signature: np.ndarray) -> float:
    """The RMS of a signature's snapshot, in decibels."""
    return DECIBELS * math.log(np.exp(signature[:, LEVEL], dtype=float).sum())
