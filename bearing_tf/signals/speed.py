"""Measure the shaft's speed from the signal, with the stated speed as a prior.

Each candidate speed collects votes from the lines that it would explain: its multiples in the
signal's own spectrum and in the envelope spectrum, and the harmonics of the bearing's fault
frequencies. The speed with the most votes, less a penalty for its distance from the stated one, wins.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.signals.geometry import FAULTS, FaultOrders
from bearing_tf.signals.lines import HARMONICS, SLIP, Lines, value_at

# The most by which the stated speed may be off, as a natural logarithm. The cage's second and third
# harmonics lie only a little further away, and their multiples can pass for a shaft's.
SPEED_ERROR = 0.095
_STEP = 0.0005
_OFFSETS = _STEP * np.arange(-900, 901)  # far enough to see one race pass for the other
_SPEEDS = np.exp(_OFFSETS)
_PENALTY = np.where(np.abs(_OFFSETS) <= SPEED_ERROR, 0.25 * (_OFFSETS / SPEED_ERROR) ** 2, np.inf)
_MULTIPLES = np.arange(1, 21)
_MAINS_SHARE = 0.5  # of a vote, for a line that the mains would explain as well
_DETECTED = 0.3  # votes; of 450 recordings of plain noise, none collected 0.2


class Speed(NamedTuple):
    """The measured speed and its support.

    Attributes:
        ratio: The measured speed over the stated one; 1 if nothing in the signal tells it.
        measured: Whether anything does.
        shaft_detected: Whether the shaft has lines of its own, which the mains cannot explain.
        shaft_votes: From the shaft's lines at that speed.
        votes_elsewhere: How many more the shaft's lines give another speed, even far from the
            stated one; 0 if this is their best.
    """

    ratio: float
    measured: bool
    shaft_detected: bool
    shaft_votes: float
    votes_elsewhere: float


class _Peaks(NamedTuple):
    """The lines of one spectrum: the order of each, its vote, and whether it lies on the mains."""

    orders: np.ndarray
    votes: np.ndarray
    on_mains: np.ndarray
    resolution: float  # in orders


def measure_speed(channels: Sequence[Lines], orders: FaultOrders | None) -> Speed:
    """The one speed that best fits the lines of channels that were recorded together."""
    peaks = [_peaks_of(each) for each in channels]
    shaft = np.mean([_shaft_votes(each, _SPEEDS, _MAINS_SHARE) for each in peaks], axis=0)
    faults = np.mean([_fault_votes(each, orders) for each in channels], axis=0) if orders else 0
    # Any periodic impacts fit some fault at some speed, so they cannot outvote a clear shaft line.
    votes = shaft + np.tanh(faults)
    at = (votes - _PENALTY).argmax()
    # Nor do they move the speed far while lines elsewhere suggest that the stated one is far off.
    is_guess = shaft[at] < _DETECTED < shaft.max() and abs(_OFFSETS[at]) > 2 * SLIP
    if not (measured := bool(votes[at] > _DETECTED and not is_guess)):
        at = len(_SPEEDS) // 2
    others = np.abs(_OFFSETS - _OFFSETS[at]) > 2 * SLIP
    off_mains = np.mean([_shaft_votes(each, _SPEEDS[[at]], 0) for each in peaks])
    return Speed(
        ratio=_refined(_SPEEDS[at], [each for pair in peaks for each in pair]) if measured else 1,
        measured=measured,
        shaft_detected=bool(off_mains > _DETECTED),
        shaft_votes=float(shaft[at]),
        votes_elsewhere=float(max(0, shaft[others].max() - shaft[at])),
    )


def _vote(log_excess: np.ndarray) -> np.ndarray:
    """It saturates, so that one strong line of another source cannot outvote several weak ones."""
    return np.sqrt(1 + log_excess.clip(0)) - 1


def _peaks_of(lines: Lines) -> list[_Peaks]:
    """Those of the signal's own spectrum, and those of the envelope spectrum."""
    (tones, excess), modulations = lines.analysis.tones, lines.peaks()
    resolution = 1 / lines.analysis.revolutions
    return [
        _Peaks(orders, votes, lines.on_mains(orders, 0.3 * resolution), resolution)
        for orders, votes in (
            (tones, _vote(np.log(excess))),
            (modulations, _vote(value_at(lines.prominence, modulations))),
        )
    ]


def _shaft_votes(spectra: Sequence[_Peaks], speeds: np.ndarray, mains_share: float) -> np.ndarray:
    """For each speed. High multiples count less, since other lines meet them by chance."""
    votes = sum(_comb(peaks, speeds, mains_share) for peaks in spectra) / np.sqrt(_MULTIPLES)
    # A fault's harmonics fit every third or fourth multiple of some speed. So such a series counts
    # for no more than the other multiples do together.
    others = (votes @ (_MULTIPLES[:, None] % np.arange(3, 13) > 0)).min(axis=1)
    return np.minimum(votes.sum(axis=1), 2 * others)


def _comb(peaks: _Peaks, speeds: np.ndarray, mains_share: float) -> np.ndarray:
    """The vote of the peak at each multiple of each speed, shape `(speeds, multiples)`."""
    multiples = np.rint(peaks.orders / speeds[:, None]).astype(int)
    allowed = np.maximum(0.8 * peaks.resolution, 0.001 * peaks.orders)
    misses = (peaks.orders - multiples * speeds[:, None]) / allowed
    rows, near = np.nonzero((np.abs(misses) < 1) & (multiples <= _MULTIPLES[-1]))
    votes = peaks.votes * np.where(peaks.on_mains, mains_share, 1)
    comb = np.zeros((len(speeds), len(_MULTIPLES) + 1))
    np.maximum.at(comb, (rows, multiples[rows, near]), (1 - misses[rows, near] ** 2) * votes[near])
    return comb[:, _MULTIPLES]


def _fault_votes(lines: Lines, orders: FaultOrders) -> np.ndarray:
    """For each candidate speed, from the fault whose harmonics and sidebands fit it best."""
    off_mains = ~lines.on_mains(lines.analysis.orders, 1.5 * lines.reach)
    spectrum, best = off_mains * _vote(lines.prominence), np.zeros(len(_SPEEDS))
    spacings = {"outer": 0, "inner": 1, "ball": orders.ftf}
    for fault in FAULTS:
        places = orders.impacts_per_turn(fault) * _SPEEDS[:, None]
        harmonics = value_at(spectrum, places * HARMONICS)
        votes = np.minimum(harmonics, 1.5 * harmonics[:, :1]) @ HARMONICS**-0.5
        if spacings[fault]:
            sidebands = value_at(spectrum, places + spacings[fault] * _SPEEDS[:, None] * [-1, 0, 1])
            votes += sidebands.min(axis=1) / 2
        best = np.maximum(best, votes)
    # Slip moves a fault's lines a little, so they also vote, less strongly, for speeds nearby.
    steps = np.arange(-round(SLIP / _STEP), round(SLIP / _STEP) + 1)
    nearby = sliding_window_view(np.pad(best, steps[-1]), len(steps))
    return (nearby * (1 - (steps / steps[-1]) ** 2 / 2)).max(axis=1)


def _refined(speed: float, spectra: Sequence[_Peaks]) -> float:
    """The speed by its first two multiples alone, where the spectra have them.

    If a fault's order is nearly whole, its sidebands pass for the higher multiples, and pull the
    votes off by about 1%. No fault's lines lie as low as these two.
    """
    estimates, weights = [speed], [0.1]
    for peaks in spectra:
        for multiple in (1, 2):
            misses = np.abs(peaks.orders / multiple - speed)
            near = misses <= misses.min(initial=min(SLIP, 1.2 * peaks.resolution))
            estimates += list(peaks.orders[near] / multiple)
            weights += list(multiple * peaks.votes[near] ** 2)
    return float(np.average(estimates, weights=weights))
