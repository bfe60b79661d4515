"""The analyst's signal processing: drop the periodic lines, then demodulate each band."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
import scipy.special

from bearing_tf.signals.spectra import TINY

TURNS = 48  # of the shaft in one segment, so the resolution is 1/48 order
_LINE = 9.0  # times the local floor's power, where a spectral line is cut down to
_CHUNK = 16  # segments at a time, so that memory does not grow with the recording


@dataclass(frozen=True, eq=False)
class Band:
    """The spectrum of one band's squared envelope, averaged over segments.

    Attributes:
        band_hz: The band.
        hertz: The spectrum's frequencies.
        depth: Each line's amplitude over the envelope's mean: 0 for none, 2 for pure impacts.
        prominence: Each line's power over the local noise floor's.
        kurtosis: Of the envelope; Gaussian noise gives 2.
        segments: How many were averaged.
    """

    band_hz: tuple[float, float]
    hertz: np.ndarray
    depth: np.ndarray
    prominence: np.ndarray
    kurtosis: float
    segments: int

    def threshold(self, chance: float) -> float:
        """The prominence that a line of pure noise passes with this probability."""
        inverse = scipy.special.gammainccinv
        return float(inverse(self.segments, chance) / inverse(self.segments, 0.5))


def segments_of(signal: np.ndarray, sample_rate_hz: float, shaft_hz: float) -> np.ndarray:
    """Rows of about `TURNS` turns each, as a view."""
    count = max(1, round(len(signal) / sample_rate_hz * shaft_hz / TURNS))
    length = scipy.fft.prev_fast_len(len(signal) // count, real=True)
    return signal[: count * length].reshape(count, length)


def local_floor(power: np.ndarray, width: int) -> np.ndarray:
    """A smooth line through the medians of stretches of `width` lines."""
    count = max(1, len(power) // width)
    stretches = power[: count * (len(power) // count)].reshape(count, -1)
    centres = (np.arange(count) + 0.5) * stretches.shape[1]
    return np.interp(np.arange(len(power)), centres, np.median(stretches, axis=1)) + TINY


@lru_cache(8)
def _taper(length: int) -> np.ndarray:
    """Flat but for a fifth at each end, so that a strong line does not smear over others."""
    from_end = 0.5 - np.abs(np.arange(length, dtype=np.float32) / length - 0.5)
    return np.sin(np.pi / 2 * np.minimum(1, from_end / 0.2)) ** 2


def demodulate(
    signal: np.ndarray, sample_rate_hz: float, shaft_hz: float, top_hz: float
) -> tuple[list[Band], np.ndarray]:
    """Every candidate band at least `top_hz` wide, and the signal's own line prominences."""
    segments = segments_of(signal, sample_rate_hz, shaft_hz)
    length = segments.shape[1]
    step_hz = sample_rate_hz / length
    lines, kept = length // 2, int(top_hz / step_hz)
    # Halves, quarters and so on, overlapping by half; past sixteenths, only the lowest few.
    slices = [
        slice(start * lines // (2 * parts), (start + 2) * lines // (2 * parts))
        for parts in (2, 4, 8, 16, 32, 64, 128, 256, 512)
        if lines // parts >= kept or parts == 2
        for start in range(1, 2 * parts - 1 if parts <= 16 else 5)
    ]
    power, moments = np.zeros((len(slices), kept)), np.zeros((len(slices), 2))
    own = np.zeros(lines + 1)
    edge = _taper(length)
    scale = np.float32(1 / (signal.std(dtype=np.float64) * np.sqrt(length)))
    for at in range(0, len(segments), _CHUNK):
        chunk = segments[at : at + _CHUNK].astype(np.float32)
        spectra = scipy.fft.rfft((chunk - chunk.mean()) * scale * edge)
        mean_power = np.mean(np.abs(spectra) ** 2, axis=0)
        prominence = mean_power / local_floor(mean_power, 2 * TURNS)
        own += prominence * len(chunk) / len(segments)
        spectra *= np.sqrt(np.minimum(1, _LINE / (prominence + TINY))).astype(np.float32)
        for row, band in enumerate(slices):
            size = scipy.fft.next_fast_len(max(band.stop - band.start + kept, 2 * kept), real=True)
            middle = slice(size // 10, -size // 10)
            envelope = (
                np.abs(scipy.fft.ifft(spectra[:, band], size)[:, middle]) / _taper(size)[middle]
            ) ** 2
            moments[row] += (
                envelope.mean(axis=1).sum(),
                np.mean(envelope**2.0, axis=1, dtype=float).sum(),
            )
            swing = envelope - envelope.mean(axis=1, keepdims=True)
            amplitude = 2 * np.abs(scipy.fft.rfft(swing, size)[:, :kept]) / swing.shape[1]
            power[row] += np.sum(amplitude.astype(float) ** 2, axis=0)
    bands = [
        Band(
            (band.start * step_hz, band.stop * step_hz),
            np.arange(kept) * step_hz,
            np.sqrt(each) / (mean + TINY),
            each / local_floor(each, 2 * TURNS),
            square / (mean**2 + TINY),
            len(segments),
        )
        for band, each, (mean, square) in zip(
            slices, power / len(segments), moments / len(segments), strict=True
        )
    ]
    return bands, own
