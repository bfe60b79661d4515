"""Follow a drifting shaft speed without a tachometer."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.signals.spectra import local_floor

SEGMENT_TURNS = 12
STEP = 0.002  # of the logarithmic frequency axis
MOST_STEPS = 30  # so a segment's speed may be 6% from the reference segment's
_NOISE = 8.0  # times the floor's power; noise passes it in one line of 250
_SHARPER = 1.03


def follow_speed(
    rows: np.ndarray, samples_per_revolution: float, top_order: float
) -> tuple[np.ndarray, float]:
    """Resample rows at even steps of shaft angle, if that sharpens their spectral lines.

    A change of speed slides a spectrum along a logarithmic frequency axis. Each short segment is
    slid until it matches the others best, which gives the speed over time.

    Args:
        rows: Envelopes about their mean, shape `(rows, samples)`. The last three, which should
            span all bands and the signal's own low frequencies, guide the search.
        samples_per_revolution: At the mean speed.
        top_order: The highest order that the rows hold.

    Returns:
        The rows, and the range of the speed over its mean; 0 if they are left as they were.
    """
    length = round(SEGMENT_TURNS * samples_per_revolution)
    if rows.shape[1] < 2 * length:
        return rows, 0.0
    guides = rows[[-3, -1]]
    segments = sliding_window_view(guides, length, axis=1)[:, :: length // 2]
    size = scipy.fft.next_fast_len(3 * length, real=True)
    power = np.abs(scipy.fft.rfft(segments * np.hanning(length).astype(np.float32), size)) ** 2
    floor = local_floor(power.mean(axis=1), round(3 * size / samples_per_revolution))
    lines = np.log(np.maximum(power / (_NOISE * floor[:, None]), 1)).sum(axis=0)
    places = np.exp(np.arange(np.log(0.8), np.log(top_order), STEP)) * size / samples_per_revolution
    spectra = np.array([np.interp(places, np.arange(len(row)), row) for row in lines], np.float32)
    spectra *= np.sqrt(places / places[0], dtype=np.float32)  # high lines tell the speed best
    usable = spectra.any(axis=1)
    if usable.sum() < 3:
        return rows, 0.0

    slides = sliding_window_view(
        np.pad(spectra[usable], ((0, 0), (MOST_STEPS,) * 2)), len(places), 1
    )
    template = spectra[spectra.sum(axis=1).argmax()]
    for _ in range(2):
        shifts = np.einsum("skl,l->sk", slides, template).argmax(axis=1)
        template = slides[np.arange(len(shifts)), shifts].mean(axis=0)
    shifts = np.median(sliding_window_view(np.pad(shifts, 1, "edge"), 3), axis=1)
    if np.ptp(shifts) < 2:
        return rows, 0.0

    centres = (np.flatnonzero(usable) + 1) * (length // 2)
    speed = np.exp(STEP * np.interp(np.arange(rows.shape[1]), centres, shifts))
    speed /= speed.mean()
    when = np.interp(np.arange(rows.shape[1]), np.cumsum(speed) - speed[0], np.arange(len(speed)))
    if _sharpness(_resample(guides, when)) < _SHARPER * _sharpness(guides):
        return rows, 0.0
    return _resample(rows, when), float(np.ptp(speed))


def _resample(rows: np.ndarray, when: np.ndarray) -> np.ndarray:
    """The nearest of four times as many samples; plain interpolation would dull high orders."""
    size = scipy.fft.next_fast_len(rows.shape[1], real=True)
    dense = scipy.fft.irfft(scipy.fft.rfft(rows, size, workers=2), 4 * size, workers=2)
    return 4 * dense.take(np.rint(4 * when).astype(int), axis=1)


def _sharpness(rows: np.ndarray) -> float:
    """Grows as power gathers in fewer lines. Stretches are summed, so no one line decides."""
    size = scipy.fft.next_fast_len(rows.shape[1], real=True)
    power = np.abs(scipy.fft.rfft(rows, size)) ** 2
    stretch = power.shape[1] // 20
    excess = power / local_floor(power, 2 * stretch)
    sums = np.add.reduceat(excess**2, np.arange(0, power.shape[1], stretch), axis=1)
    return float(np.exp(np.log(sums).mean() / 2))
