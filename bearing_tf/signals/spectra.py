"""Spectra of snapshots and recordings."""

from functools import lru_cache

import numpy as np
import scipy.fft

TINY = 1e-30  # keeps the logarithm of a dead channel finite
MEMORY = 120  # snapshots in a reference spectrum; drift much slower than this is not a fault
REFRESH = 10  # snapshots between updates of the reference


def band_levels(snapshots: np.ndarray, bands: int = 64) -> np.ndarray:
    """The natural logarithm of the power in equal bands from 0 Hz to half the sample rate.

    The mean is removed first. Summed over bands, the power is the snapshot's variance.

    Args:
        snapshots: Shape `(snapshots, samples, channels)`.
        bands: How many bands. 64 are 200 Hz wide at 25.6 kHz.

    Returns:
        Shape `(snapshots, bands, channels)`.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.signals import band_levels
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> band_levels(run.snapshots).shape
        (120, 64, 2)
    """
    count, samples, channels = snapshots.shape
    if samples < 2 * bands:
        raise ValueError(f"{bands} bands need {2 * bands} samples, but a snapshot has {samples}.")
    taper = _taper(samples)
    edges = np.arange(bands) * (samples // 2) // bands
    power = np.empty((count, channels, bands), np.float32)
    for start in range(0, count, 64):  # blocks that stay in the processor's cache
        block = np.array(snapshots[start : start + 64].swapaxes(1, 2), np.float32, order="C")
        block -= block.mean(axis=-1, keepdims=True)
        lines = np.abs(scipy.fft.rfft(block * taper)[..., 1:]) ** 2
        power[start : start + 64] = np.add.reduceat(lines, edges, axis=-1)
    return np.log(power.swapaxes(1, 2) + TINY)


@lru_cache(4)
def _taper(samples: int) -> np.ndarray:
    """Tukey's, and short, so that it stops leakage yet still counts an impact near either end.

    It is written out because importing `scipy.signal` would take a third of a short command's time.
    """
    from_end = np.minimum(np.arange(samples), np.arange(samples, 0, -1)) / samples
    taper = np.sin(np.pi / 2 * np.minimum(from_end / 0.05, 1)) ** 2
    return (taper * np.sqrt(2 / (samples * np.sum(taper**2)))).astype(np.float32)


def without_trend(signal: np.ndarray) -> np.ndarray:
    """The signal less its offset, which drifts while a sensor that was just switched on settles."""
    size = max(1, len(signal) // 64)
    means = signal[: len(signal) // size * size].reshape(-1, size).mean(axis=1, dtype=float)
    trend = np.polynomial.Polynomial.fit((np.arange(len(means)) + 0.5) * size - 0.5, means, 5)
    places = np.linspace(0, len(signal), 256)  # far quicker than the polynomial at every sample
    return signal - np.interp(np.arange(len(signal)), places, trend(places).real)


def local_floor(power: np.ndarray, width: int) -> np.ndarray:
    """A line through the medians of stretches of about `width` values, along the last axis."""
    lines = power.shape[-1]
    count = max(2, lines // width)
    stretches = power[..., : lines // count * count].reshape(*power.shape[:-1], count, -1)
    medians = np.sort(stretches)[..., stretches.shape[-1] // 2]  # faster than `np.median`
    place = ((np.arange(lines) + 0.5) / stretches.shape[-1] - 0.5).clip(0, count - 1.001)
    below = place.astype(int)
    share = (place - below).astype(power.dtype)
    return medians[..., below] * (1 - share) + medians[..., below + 1] * share + TINY


def vertices(values: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Where each of these local maxima lies between the indices, by a parabola through three values."""
    before, here, after = (values.take(peaks + step, mode="clip") for step in (-1, 0, 1))
    return peaks + (after - before) / (2 * (2 * here - before - after) + TINY)


def recent_levels(levels: np.ndarray, memory: int = MEMORY) -> np.ndarray:
    """For each snapshot, the median levels of the `memory` before it. The first few use their own."""
    refresh = min(REFRESH, memory // 4)
    ends = np.maximum(np.arange(0, len(levels), refresh), REFRESH)
    medians = [np.median(levels[max(0, end - memory) : end], axis=0) for end in ends]
    return np.repeat(medians, refresh, axis=0)[: len(levels)]
