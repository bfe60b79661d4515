"""The first step: check the quality of a snapshot, and measure it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bearing_tf.diagnosis.envelope import diagnose_channels
from bearing_tf.rul.monitor.signature import BANDS, LEVEL, signatures
from bearing_tf.signals import FaultOrders, Recording
from bearing_tf.signals.data import MIN_SAMPLES
from bearing_tf.signals.evidence import LEAST_REVOLUTIONS
from bearing_tf.signals.indicators import floor_level, noise_floor
from bearing_tf.signals.lines import MAINS_HZ
from bearing_tf.signals.quality import flaw, is_clipped

MAX_VALUES = 10_000_000
HUM = 0.95  # the share of the power that the mains and its harmonics must explain
SPIKE = 10  # standard deviations; smaller spikes raise no alarm
_HARMONICS = np.arange(1, 10)


class Reading(NamedTuple):
    """One channel of one snapshot.

    Attributes:
        signature: It means nothing if there is a `flaw`.
        levels_db: Its condition indicators: `rms`, `floor`, and each fault's harmonics if known.
        flaw: Why it says nothing about the bearing, if that is so.
        clipped: Whether the sensor reached its limit. Such a reading can still show a fault.
        checksum: Of the samples, to tell a logger that repeats itself.
        faults, has_speed: The faults that `diagnose` names, and whether it measures the speed.
    """

    signature: np.ndarray
    levels_db: dict[str, float]
    flaw: str | None
    clipped: bool
    checksum: int
    faults: tuple[str, ...] = ()
    has_speed: bool = False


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


def measure(
    snapshots: Sequence[np.ndarray],
    sample_rate_hz: float,
    shaft_rpm: float | None = None,
    orders: FaultOrders | None = None,
) -> list[Measured]:
    """Measure and check snapshots from `as_snapshot`. Several of one shape go faster together.

    With a speed and a geometry, each snapshot that is long enough is also diagnosed.
    """
    shape = snapshots[0].shape
    if any(each.shape != shape for each in snapshots):
        return [measure([each], sample_rate_hz, shaft_rpm, orders)[0] for each in snapshots]
    if shape[0] < MIN_SAMPLES:
        return [Measured(shape, [])] * len(snapshots)
    # Each channel's samples lie side by side in memory, which makes every check below faster.
    channels = np.array([each.T for each in snapshots], float, order="C").reshape(-1, shape[0])
    flaws, checksums = list(map(flaw, channels)), [zlib.crc32(each.data) for each in channels]
    channels[[each is not None for each in flaws]] = 0
    channels -= channels.mean(axis=1, keepdims=True)
    found = signatures(channels[..., None])[:, 0]
    # Only a signal with nearly all its power in the lowest bands can be hum.
    power = np.exp(found[..., LEVEL], dtype=float)
    low = int(2 * BANDS * max(MAINS_HZ) * _HARMONICS[-1] / sample_rate_hz) + 1
    for row in np.flatnonzero(power[:, :low].sum(axis=1) > HUM * power.sum(axis=1)).tolist():
        if not flaws[row] and hum_share(channels[row], sample_rate_hz) > HUM:
            flaws[row] = "is almost all mains hum: check the sensor and its cable"
    for row in spiky(channels):
        flaws[row] = "has spikes of a single sample, which no vibration causes: check the cable"
    floors_db = floor_level(noise_floor(channels, sample_rate_hz)).tolist()
    totals_db = (10 * np.log10(power.sum(axis=1))).tolist()
    levels = [{"rms": a, "floor": b} for a, b in zip(totals_db, floors_db, strict=True)]
    readings = list(
        map(Reading, found, levels, flaws, map(is_clipped, channels), checksums, strict=True)
    )
    groups = [slice(at, at + shape[1]) for at in range(0, len(found), shape[1])]
    if shaft_rpm and orders and shape[0] / sample_rate_hz * shaft_rpm / 60 >= LEAST_REVOLUTIONS:
        machine = Recording("A snapshot", channels[0], sample_rate_hz, shaft_rpm, orders=orders)
        return [Measured(shape, _diagnosed(readings[at], channels[at], machine)) for at in groups]
    return [Measured(shape, readings[at]) for at in groups]


def _diagnosed(readings: list[Reading], signals: np.ndarray, machine: Recording) -> list[Reading]:
    """With the level of each fault's harmonics, and the faults that `diagnose` names."""
    live = [at for at, each in enumerate(readings) if not each.flaw]
    found = diagnose_channels([replace(machine, signal=signals[at]) for at in live])
    for at, each in zip(live, found, strict=True):
        readings[at] = readings[at]._replace(
            levels_db=readings[at].levels_db | each.as_baseline.indicators.lines_db,
            faults=each.faults,
            has_speed=bool(each.measured_rpm),
        )
    return readings


def spiky(channels: np.ndarray) -> Iterator[int]:
    """The rows in which most outliers stand alone. A real impact rings for several samples."""
    sizes = np.abs(channels)
    limits = SPIKE * 1.25 * sizes.mean(axis=1)  # outliers hardly move this standard deviation
    for row in np.flatnonzero(sizes.max(axis=1) > limits).tolist():
        peaks = np.flatnonzero(sizes[row] > limits[row])
        beside = sizes[row].take(peaks[:, None] + [-2, -1, 1, 2], mode="wrap").max(axis=1)
        if np.sum(beside < limits[row] / 3.5) >= max(2, 0.75 * len(peaks)):
            yield row


def hum_share(signal: np.ndarray, sample_rate_hz: float) -> float:
    """The share of the power that sines at multiples of 50 Hz, or of 60 Hz, explain."""
    signal = signal[: max(MIN_SAMPLES, int(sample_rate_hz / 2))]  # the mains' phase holds for 0.5 s
    angles = 2 * np.pi * np.outer(np.arange(len(signal)) / sample_rate_hz, _HARMONICS)
    shares = []
    for hertz in MAINS_HZ:
        waves = np.hstack([np.sin(hertz * angles), np.cos(hertz * angles)])
        fitted = waves @ np.linalg.lstsq(waves.T @ waves, waves.T @ signal)[0]
        shares.append(1 - np.var(signal - fitted) / np.var(signal))
    return float(max(shares))
