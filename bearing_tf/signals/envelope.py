"""Envelope analysis: how deeply, and at what rate, the amplitude of a frequency band is modulated.

A defect's impacts ring a resonance of the housing. The resonant frequency belongs to the
machine, and the rate of the impacts to the fault. `demodulate` drops the first and keeps the second.
`analyse` does that for a bank of bands, since the resonance may lie anywhere, and measures
frequency in *orders*: multiples of the shaft's speed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.signals.spectra import TINY, local_floor, vertices, without_trend
from bearing_tf.signals.tracking import follow_speed

LINES_PER_ORDER = 64
STRETCH_TURNS = 400
CHANCE = 1e-5  # that a line of pure noise counts as significant
_TONE = 8.0  # times the local floor's power, which a steady tone is cut down to
_CELLS_PER_ORDER = 8  # the resolution at which tones are cut
_FAINTEST_TONE = 7.0  # times the median power nearby; noise passes it in one line of 130
_EDGE_TURNS = 1.0  # faded in and out, and then dropped


def demodulate(spectrum: np.ndarray, starts: np.ndarray, width: int, size: int) -> np.ndarray:
    """The envelopes of bands of a one-sided spectrum, each the magnitude of an analytic signal.

    Args:
        spectrum: From `rfft` with `norm="forward"`, shape `(..., lines)`.
        starts: The first line of each band.
        width: Lines in a band.
        size: Samples in an envelope, which spans the whole signal. At least `width`.

    Returns:
        Shape `(..., bands, size)`, in the signal's unit.
    """
    bands = sliding_window_view(spectrum, width, axis=-1)[..., starts, :]
    return 2 * np.abs(scipy.fft.ifft(bands, size, norm="forward"))


def envelope_spectrum(
    signal: np.ndarray, sample_rate_hz: float, band_hz: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The spectrum of one band's envelope.

    Args:
        signal: Shape `(samples,)`.
        sample_rate_hz: Samples a second.
        band_hz: The lowest and highest frequency to keep.

    Returns:
        Frequencies in Hz, and the envelope's amplitude at each, in the signal's unit.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.signals import envelope_spectrum
        >>> recording = make_recording("outer", duration_s=2)
        >>> hertz, amplitude = envelope_spectrum(recording.signal, 25_600, (2000, 4000))
        >>> round(float(hertz[amplitude.argmax()]) / 30, 1)  # the outer race's order
        5.6
    """
    if not 0 < band_hz[0] < band_hz[1] < sample_rate_hz / 2:
        raise ValueError(f"band_hz must rise within 0 to {sample_rate_hz / 2:g} Hz: {band_hz}.")
    hertz = scipy.fft.rfftfreq(len(signal), 1 / sample_rate_hz)
    first, last = np.searchsorted(hertz, band_hz)
    spectrum = scipy.fft.rfft(signal, norm="forward")
    (envelope,) = demodulate(spectrum, np.array([first]), last - first, len(signal))
    taper = np.hanning(len(signal))
    return hertz, 2 * np.abs(scipy.fft.rfft((envelope - envelope.mean()) * taper)) / taper.sum()


@dataclass(frozen=True, eq=False)
class Analysis:
    """The squared envelopes of overlapping bands of several widths, and their spectra.

    Line `k` of a spectrum lies at order `k / LINES_PER_ORDER`.

    Attributes:
        bands_hz: Shape `(bands, 2)`. The last two both span the whole signal: one weighs all
            frequencies alike, and the other by their power.
        envelopes: Shape `(bands, samples)`, each with a mean of 1, at even steps of shaft angle.
        samples_per_revolution: Of the envelopes.
        power: Shape `(bands, lines)`. The square of the modulation depth, which is 0 for steady
            noise and 2 for pure impacts.
        floor: The part of `power` that is noise.
        threshold: The `power / floor` that noise passes with probability `CHANCE`.
        tones: Shape `(2, tones)`. The order of each peak of the signal's own spectrum, and its
            power over `_FAINTEST_TONE` times the floor.
        hertz, density: The signal's broadband power density, without tones.
        tonal_share: The share of the signal's power that lies in tones.
        drift: The range of the speed over its mean, where it was followed; otherwise 0.
    """

    bands_hz: np.ndarray
    envelopes: np.ndarray
    samples_per_revolution: float
    power: np.ndarray
    floor: np.ndarray
    threshold: float
    tones: np.ndarray
    hertz: np.ndarray
    density: np.ndarray
    tonal_share: float
    drift: float

    @property
    def orders(self) -> np.ndarray:
        return np.arange(self.power.shape[1]) / LINES_PER_ORDER

    @property
    def revolutions(self) -> float:
        return self.envelopes.shape[1] / self.samples_per_revolution

    @cached_property
    def levels_db(self) -> np.ndarray:
        """How far each line stands above the floor, and at least 0."""
        return 10 * np.log10(np.maximum(self.power / self.floor, 1))

    @property
    def depth(self) -> np.ndarray:
        """The modulation depth beyond what noise explains, so 0 but for significant lines."""
        return np.sqrt((self.power - self.threshold * self.floor).clip(0))


def stretches(signal: np.ndarray, samples_per_revolution: float) -> list[np.ndarray]:
    """Equal parts of at most `STRETCH_TURNS`, which bounds the memory and the drift in each."""
    return np.array_split(signal, np.ceil(len(signal) / samples_per_revolution / STRETCH_TURNS))


def analyse(
    signal: np.ndarray, sample_rate_hz: float, shaft_hz: float, top_order: float
) -> Analysis:
    """Cut down steady tones, demodulate each band, follow the speed, and take the spectra.

    Args:
        signal: Shape `(samples,)`, of at least five revolutions. Its gain and offset do not matter.
        sample_rate_hz: Samples a second.
        shaft_hz: The mean speed that orders refer to.
        top_order: The highest order of the spectra.
    """
    per_turn = sample_rate_hz / shaft_hz
    spectrum = _spectrum(signal, round(_EDGE_TURNS * per_turn))
    padded_turns = 2 * (len(spectrum) - 1) / per_turn  # also the spectrum's lines in one order
    cell = max(2, round(padded_turns / _CELLS_PER_ORDER))
    cells = (np.abs(spectrum[: len(spectrum) // cell * cell]) ** 2).reshape(-1, cell).mean(axis=1)
    density = local_floor(cells, 6 * _CELLS_PER_ORDER)
    kept = np.minimum(1, _TONE * density / (cells + TINY))
    without_tones = spectrum[: len(cells) * cell] * np.repeat(np.sqrt(kept), cell)

    # A band must be wider than the fastest modulation that it is to show.
    top = int(top_order * padded_turns)
    width = min(int(1.5 * top), len(without_tones) // 2)
    count = 2 * len(without_tones) // width - 2
    starts = np.linspace(width // 2, len(without_tones) - width, count, dtype=int)
    size = scipy.fft.next_fast_len(max(width, top) + top + 2, real=True)
    samples_per_revolution = size / padded_turns
    inside = slice(
        *(
            round(at * samples_per_revolution)
            for at in (_EDGE_TURNS, len(signal) / per_turn - _EDGE_TURNS)
        )
    )
    narrow = demodulate(without_tones, starts, width, size)[:, inside] ** 2 + TINY
    levels = narrow.mean(axis=1)
    members = _merged_bands(count)
    weights = np.vstack([members / levels, np.ones(count)])
    envelopes = (weights / (weights @ levels)[:, None]).astype(np.float32) @ narrow
    edges = [(starts[row][0], starts[row][-1] + width) for row in (*members, members[-1])]

    low_part = scipy.fft.irfft(spectrum[:top] * np.sqrt(_whitening(density, cell)[:top]), size)
    rows, drift = follow_speed(
        np.vstack([envelopes - 1, low_part[inside] / low_part.std()]),
        samples_per_revolution,
        top_order,
    )
    power, averaged = _order_spectra(rows[:-1], samples_per_revolution, top_order)
    floor = local_floor(power, 2 * LINES_PER_ORDER)
    inverse = scipy.special.gammainccinv
    step_hz = shaft_hz / padded_turns
    return Analysis(
        bands_hz=np.array(edges) * step_hz,
        envelopes=rows[:-1] + 1,
        samples_per_revolution=samples_per_revolution,
        power=power,
        floor=floor,
        threshold=float(inverse(averaged, CHANCE) / inverse(averaged, 0.5)),
        tones=_tones(rows[-1], samples_per_revolution, top_order),
        hertz=(np.arange(len(cells)) + 0.5) * cell * step_hz,
        density=density,
        tonal_share=float(1 - np.sum(cells * kept) / np.sum(cells)),
        drift=drift,
    )


def _spectrum(signal: np.ndarray, edge: int) -> np.ndarray:
    centred = without_trend(signal)
    unit = (centred / np.abs(centred).max()).astype(np.float32)
    fade = np.hanning(2 * edge)[:edge]  # or the jump between the ends would be an impact
    unit[:edge] *= fade
    unit[-edge:] *= fade[::-1]
    size = 2 * scipy.fft.next_fast_len(-(-len(unit) // 2), real=True)
    return scipy.fft.rfft(unit, size, norm="forward")


def _whitening(density: np.ndarray, cell: int) -> np.ndarray:
    return np.repeat(density.max() / density, cell)


def _merged_bands(count: int) -> np.ndarray:
    """Which narrow bands make up each wider one, as rows of a mask. The last row has them all.

    Resonances widen with their frequency, so only the lowest twelve of each width are kept.
    """
    numbers, rows, span = np.arange(count), [], 1
    while span < count:
        step = (span + 1) // 2
        for start in range(0, count - step + 1, step)[:12]:
            rows.append((numbers >= start) & (numbers < start + span))
        span = 2 * span + 1
    return np.array([*rows, numbers >= 0])


def _order_spectra(
    rows: np.ndarray, samples_per_revolution: float, top_order: float
) -> tuple[np.ndarray, float]:
    """Squared amplitudes around each line, and how many independent values each one sums."""
    revolutions = rows.shape[1] / samples_per_revolution
    size = scipy.fft.next_fast_len(max(rows.shape[1], int(128 * samples_per_revolution)), real=True)
    fine = np.abs(scipy.fft.rfft(rows - rows.mean(axis=1, keepdims=True), size)) ** 2
    total = np.cumsum(fine, axis=1, dtype=np.float64) * (4 / (size * rows.shape[1]))
    # Summing neighbours keeps a line's depth when slip smears it.
    reach = max(1.2 / LINES_PER_ORDER, 0.8 / revolutions)
    orders = np.arange(int(top_order * LINES_PER_ORDER)) / LINES_PER_ORDER

    def up_to(order: np.ndarray) -> np.ndarray:
        place = (order * size / samples_per_revolution - 0.5).clip(0, total.shape[1] - 1.001)
        below = place.astype(int)
        return total[:, below] + (place - below) * (total[:, below + 1] - total[:, below])

    sums = sum(up_to(orders + each) - up_to(orders - each) for each in (reach / 2, 1.5 * reach))
    return np.clip(sums / 2, 0, None).astype(np.float32), 2.6 * reach * revolutions


def _tones(signal: np.ndarray, samples_per_revolution: float, top_order: float) -> np.ndarray:
    size = scipy.fft.next_fast_len(4 * len(signal), real=True)
    per_order = size / samples_per_revolution
    power = np.abs(scipy.fft.rfft(signal * np.hanning(len(signal)), size)) ** 2
    power = power[: int(top_order * per_order)]
    excess = power / (local_floor(power, round(2 * per_order)) * _FAINTEST_TONE)
    above = np.flatnonzero(excess > 1)
    around = power[(above[:, None] + np.arange(-10, 11)).clip(0, len(power) - 1)]
    peaks = above[power[above] == around.max(axis=1)]  # and not the skirt of a stronger tone
    return np.array([vertices(np.log(power + TINY), peaks) / per_order, excess[peaks]])
