"""Whether a recording sounds like one that a classifier learned from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft

from bearing_tf.signals import Recording, band_levels

BAND_HZ, TOP_HZ = 125, 4000
# On CWRU, a change of load moves a profile by up to 0.52, and another sensor by 0.58 or more.
FAMILIAR = 0.6


class Known(NamedTuple):
    """What a model keeps of one training recording.

    Attributes:
        label: Its class; `None` if it was learned from without one.
        profile: From `profile_of`.
        verdict: What `diagnose` says of it, for a model that reads envelopes by the turn.
    """

    label: str | None
    profile: tuple[float, ...]
    verdict: str | None = None


def profile_of(recording: Recording) -> tuple[float, ...]:
    """The level in decibels of each 125 Hz up to 4 kHz, or up to a third of the sample rate."""
    rate_hz = recording.sample_rate_hz
    length = min(2 * scipy.fft.next_fast_len(round(rate_hz / 24)), len(recording.signal) // 2 * 2)
    pieces = recording.signal[: len(recording.signal) // length * length].reshape(-1, length, 1)
    power = np.exp(band_levels(pieces[:: len(pieces) // 200 + 1], length // 2)).mean(axis=(0, 2))
    edges_hz = np.arange(BAND_HZ, min(TOP_HZ, rate_hz / 3) + 1, BAND_HZ)
    below = np.interp(
        edges_hz, np.arange(1.5, len(power) + 1) * rate_hz / length, np.cumsum(power, dtype=float)
    )
    levels = 10 * np.log10(np.diff(below) + 1e-12 * below[-1])
    return tuple((levels - levels.mean()).round(1).tolist())


def distance(first: Sequence[float], second: Sequence[float]) -> float:
    """The RMS difference of two profiles, over how much they vary. Gain does not count."""
    shared = min(len(first), len(second))
    a, b = np.array(first[:shared]), np.array(second[:shared])
    return float(np.std(a - b) / np.sqrt(1 + a.std() * b.std()))


def familiar(profile: Sequence[float], known: Sequence[Known]) -> list[Known]:
    """The known recordings within `FAMILIAR` of this profile, the most similar first."""
    ranked = sorted((distance(profile, each.profile), at) for at, each in enumerate(known))
    return [known[at] for apart, at in ranked if apart <= FAMILIAR]
