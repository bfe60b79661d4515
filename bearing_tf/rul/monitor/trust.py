"""The first question: can this snapshot be trusted?"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bearing_tf.rul.monitor.signature import BANDS, LEVEL, signatures
from bearing_tf.signals.data import MIN_SAMPLES
from bearing_tf.signals.quality import flaw, is_clipped

MAX_VALUES = 10_000_000
HUM = 0.95  # the share of the power that the mains and its harmonics must explain
_MAINS_HZ, _HARMONICS = (50, 60), np.arange(1, 10)


class Reading(NamedTuple):
    """One channel of one snapshot.

    Attributes:
        signature: It means nothing if there is a `flaw`.
        flaw: Why it says nothing about the bearing, if that is so.
        clipped: Whether the sensor reached its limit. Such a reading can still show a fault.
        checksum: Of the samples, to tell a logger that repeats itself.
    """

    signature: np.ndarray
    flaw: str | None
    clipped: bool
    checksum: int | None = None


class Measured(NamedTuple):
    """All that a monitor needs of a snapshot. There are no readings if it is too short."""

    shape: tuple[int, ...]
    readings: list[Reading]


def as_snapshot(snapshot: np.ndarray) -> np.ndarray:
    """With shape `(samples, channels)`. Raises if it cannot be a snapshot."""
    snapshot = np.asarray(snapshot)
    snapshot = snapshot[:, None] if snapshot.ndim == 1 else snapshot
    if snapshot.ndim != 2 or snapshot.size > MAX_VALUES or 0 < len(snapshot) < snapshot.shape[1]:
        raise ValueError(
            f"A snapshot is (samples, channels) with at most {MAX_VALUES:,} values, but its shape "
            f"is {snapshot.shape}."
        )
    return snapshot


def measure(snapshots: Sequence[np.ndarray], sample_rate_hz: float) -> list[Measured]:
    """Measure and check snapshots from `as_snapshot`. Several of one shape go faster together."""
    shape = snapshots[0].shape
    if any(each.shape != shape for each in snapshots):
        return [measure([each], sample_rate_hz)[0] for each in snapshots]
    if shape[0] < MIN_SAMPLES:
        return [Measured(shape, [])] * len(snapshots)
    channels = np.concatenate([each.T for each in snapshots], dtype=float)
    flaws = list(map(flaw, channels))
    checksums = [zlib.crc32(each.tobytes()) for each in channels]
    channels[[each is not None for each in flaws]] = 0
    channels -= channels.mean(axis=1, keepdims=True)
    heard = signatures(channels[..., None])[:, 0]
    # Only a signal with nearly all its power in the lowest bands can be hum.
    power = np.exp(heard[..., LEVEL])
    low = int(2 * BANDS * max(_MAINS_HZ) * _HARMONICS[-1] / sample_rate_hz) + 1
    for at in np.flatnonzero(power[:, :low].sum(axis=1) > HUM * power.sum(axis=1)):
        if not flaws[at] and hum_share(channels[at], sample_rate_hz) > HUM:
            flaws[at] = "is almost all mains hum: check the sensor and its cable"
    readings = list(map(Reading, heard, flaws, map(is_clipped, channels), checksums, strict=True))
    return [Measured(shape, readings[at : at + shape[1]]) for at in range(0, len(heard), shape[1])]


def hum_share(signal: np.ndarray, sample_rate_hz: float) -> float:
    """The share of the power that sines at multiples of 50 Hz, or of 60 Hz, explain."""
    signal = signal[: max(MIN_SAMPLES, int(sample_rate_hz / 2))]  # the mains' phase holds for 0.5 s
    angles = 2 * np.pi * np.outer(np.arange(len(signal)) / sample_rate_hz, _HARMONICS)
    shares = []
    for hertz in _MAINS_HZ:
        waves = np.hstack([np.sin(hertz * angles), np.cos(hertz * angles)])
        fitted = waves @ np.linalg.lstsq(waves.T @ waves, waves.T @ signal)[0]
        shares.append(1 - np.var(signal - fitted) / np.var(signal))
    return float(max(shares))
