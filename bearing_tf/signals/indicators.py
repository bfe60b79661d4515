"""Condition indicators: the levels by which a recording is compared with an earlier one.

The first is the noise floor above 1 kHz. Damage raises it, with or without periodic impacts, but so
do misalignment, poor lubrication and a higher speed. The others say how far each fault's harmonics
stand above the floor of the envelope spectrum. A rise of those points to the bearing itself.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from bearing_tf.signals.envelope import LINES_PER_ORDER, Analysis
from bearing_tf.signals.spectra import TINY

BAND_HZ = 250
LOWEST_HZ = 1000  # below it, the shaft, blades and gears dominate
OTHER = "other"  # names the strongest harmonics that neither the shaft nor the mains explains
_USABLE = 0.45  # of the sample rate; above it, the recorder's anti-aliasing filter cuts in


class Rise(NamedTuple):
    """How far the indicators stand above those of a baseline, in decibels.

    Attributes:
        floor_db: For the power of the noise floor above 1 kHz, in the bands that both recorded.
        lines_db: For each family of harmonics that both have.
    """

    floor_db: float
    lines_db: dict[str, float]


class Indicators(NamedTuple):
    """The condition indicators of one recording.

    Attributes:
        floor_db: From `noise_floor`.
        lines_db: From `line_level`, for each fault and for `OTHER`.
    """

    floor_db: np.ndarray
    lines_db: dict[str, float]

    @classmethod
    def mean(cls, parts: Sequence[Indicators]) -> Indicators:
        """Over several stretches or snapshots of one channel, in decibels."""
        return cls(
            np.mean([each.floor_db for each in parts], axis=0),
            {
                name: float(np.mean([each.lines_db[name] for each in parts]))
                for name in parts[0].lines_db
            },
        )

    @property
    def has_floor(self) -> bool:
        """Whether the signal was sampled fast enough to have a band above 1 kHz."""
        return len(self.floor_db) > LOWEST_HZ // BAND_HZ

    def rise_over(self, baseline: Indicators) -> Rise:
        """Both must be in one unit, and have a floor. Their sample rates may differ."""
        shared = min(len(self.floor_db), len(baseline.floor_db))
        now, before = (floor_level(each.floor_db[:shared]) for each in (self, baseline))
        lines_db = {
            name: level - baseline.lines_db[name]
            for name, level in self.lines_db.items()
            if name in baseline.lines_db
        }
        return Rise(float(now - before), lines_db)


def noise_floor(signal: np.ndarray, sample_rate_hz: float) -> np.ndarray:
    """The power density between the tones, in each `BAND_HZ` from 0 Hz up.

    It is each band's median, so gear meshing, hum and an inverter's whine do not count.

    Args:
        signal: Shape `(..., samples)`.
        sample_rate_hz: Samples a second.

    Returns:
        Decibels relative to the square of the signal's unit per hertz, shape `(..., bands)`.
    """
    size, taper, lines = _bands(signal.shape[-1], sample_rate_hz)
    centred = (signal - signal.mean(axis=-1, dtype=float, keepdims=True)).astype(np.float32)
    amplitudes = np.sort(np.abs(scipy.fft.rfft(centred * taper, size))[..., lines])
    middle = amplitudes[..., (lines.shape[1] - 1) // 2 : lines.shape[1] // 2 + 1]
    return 20 * np.log10(middle.mean(axis=-1, dtype=float) + TINY)


@lru_cache(2)
def _bands(samples: int, sample_rate_hz: float) -> tuple[int, np.ndarray, np.ndarray]:
    """The transform's size, a taper that scales medians to a density, and each band's lines."""
    size, taper = scipy.fft.next_fast_len(samples, real=True), np.hanning(samples)
    # The median power of a line of noise is ln 2 times its mean.
    taper *= np.sqrt(2 / (np.log(2) * sample_rate_hz * np.sum(taper**2)))
    width = BAND_HZ * size / sample_rate_hz
    starts = np.rint(width * np.arange(_USABLE * sample_rate_hz // BAND_HZ)).astype(int)
    return size, taper.astype(np.float32), starts[:, None] + np.arange(max(1, int(width)))


def floor_level(floor_db: np.ndarray) -> np.ndarray:
    """The power of a `noise_floor` above `LOWEST_HZ`, in decibels."""
    power = BAND_HZ * np.sum(10 ** (floor_db[..., LOWEST_HZ // BAND_HZ :] / 10), axis=-1)
    return 10 * np.log10(power + TINY)


def line_level(analysis: Analysis, families: np.ndarray, ignored: np.ndarray) -> float:
    """How far a family's harmonics stand above the envelope spectrum's floor, on average, in dB.

    The level is that of the best family in the best band. The signal's gain does not change it.

    Args:
        analysis: The envelope spectra.
        families: The orders of each candidate family's harmonics, shape `(families, harmonics)`.
        ignored: Which of those have another cause, such as the shaft. They count as 0 dB.
    """
    lines = np.rint(families * LINES_PER_ORDER).astype(int)
    counted = ~ignored & (lines < len(analysis.orders))
    # The harmonics go before the families, since a sum along a short last axis is slow.
    levels = analysis.levels_db.take(lines.T, axis=1, mode="clip") * counted.T
    return float(levels.mean(axis=1).max())
