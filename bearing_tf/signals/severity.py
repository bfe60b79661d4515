"""Overall vibration severity: velocity RMS, and the zones of ISO 20816-3."""

import re
import unicodedata
from bisect import bisect_right

import numpy as np
import scipy.fft

from bearing_tf.signals.data import Recording

# One of each unit, in millimetres a second squared or millimetres a second.
_ACCELERATIONS = {
    "g": 9806.65,
    "mg": 9.80665,
    "m/s^2": 1000.0,
    "cm/s^2": 10.0,
    "mm/s^2": 1.0,
    "in/s^2": 25.4,
    "ft/s^2": 304.8,
}
UNITS = _ACCELERATIONS | {"m/s": 1000.0, "cm/s": 10.0, "mm/s": 1.0, "um/s": 0.001, "in/s": 25.4}
# What a vibration channel may be in, though no velocity follows from it.
UNSCALED = re.compile(r"[mµμu]?(v|volts?)|counts?|lsb|raw|adc|\w+/s(ec)?\W*[2²]?", re.IGNORECASE)
# Single letters keep their case, since `(a)` and `(M)` are more often labels than units.
OTHER_QUANTITY = re.compile(
    r"[ACKNWm]|(?i:[mk]a|amp(ere)?s?|kw|kn|newtons?|lbf|n[ .·*-]?m|rpm|(1|r|u|rev)/min|k?hz|%"
    r"|m?bar[ag]?|[hkm]?pa|pascals?|psi[ag]?|db\w*|([°º]|deg\w* ?)[cf]?|celsius|kelvin|(rad|deg|°)/s.*"
    r"|dps|rad|[cmµμun]m|microns?|mils?|inch(es)?|[µμu]?(ε|strain)|l/min|m[3³]/h)"
)
BAND_HZ = (10, 1000)
SLOWEST_RPM_FOR_ZONES = 600  # at or below it, the standard measures from 2 Hz

# Each spelling, and what it is rewritten as, in this order.
_SPELLINGS = {
    r"[\s^*·⋅._{}']|\(|\)": "",
    r"sec(ond)?s?": "s",
    r"met(er|re)s?": "m",
    r"inch(es)?": "in",
    r"per": "/",
    r"s[-−]2": "/s2",
    r"s[-−]1": "/s",
    r"s/s|ss$": "s2",
    r"μ": "u",
    r"^ips$": "in/s",
    r"^g[sn]$": "g",
}

# The boundaries A/B, B/C and C/D in mm/s. Group 1 is over 300 kW, and group 2 is 15 to 300 kW.
ZONE_LIMITS = {
    "group1-rigid": (2.3, 4.5, 7.1),
    "group1-flexible": (3.5, 7.1, 11.0),
    "group2-rigid": (1.4, 2.8, 4.5),
    "group2-flexible": (2.3, 4.5, 7.1),
}


def unit_named(text: str) -> str | None:
    """The key of `UNITS` that a spelling such as `G`, `m/s²`, `m/s**2` or `m s-2` means, if any."""
    plain = unicodedata.normalize("NFKC", text).lower()
    for spelling, usual in _SPELLINGS.items():
        plain = re.sub(spelling, usual, plain)
    return next((unit for unit in UNITS if unit.replace("^", "") == plain), None)


def is_unit(text: str) -> bool:
    """Whether this is a unit that a logger's channel may have, of vibration or not."""
    return bool(unit_named(text) or UNSCALED.fullmatch(text) or OTHER_QUANTITY.fullmatch(text))


def is_velocity(unit: str | None) -> bool:
    return unit in UNITS and unit not in _ACCELERATIONS


def unit_ratio(unit: str | None, other: str | None) -> float | None:
    """How many of `other` make one `unit`: 1 if either is unknown, and `None` for two quantities."""
    if is_velocity(unit) != is_velocity(other):
        return None
    return UNITS[unit] / UNITS[other] if unit and other else 1.0


def velocity_rms(recording: Recording) -> float | None:
    """The RMS of the velocity from 10 to 1,000 Hz, in mm/s.

    It is `None` if the recording has no `unit`, or is too short or too slowly sampled for the band.
    """
    signal, rate_hz = recording.signal, recording.sample_rate_hz
    if not recording.unit or rate_hz < 2 * BAND_HZ[1] or len(signal) < 4 * rate_hz / BAND_HZ[0]:
        return None
    taper = np.hanning(len(signal)).astype(np.float32)
    size = scipy.fft.next_fast_len(len(signal), real=True)
    lines = scipy.fft.rfft((signal - signal.mean(dtype=float)).astype(np.float32) * taper, size)
    hertz = scipy.fft.rfftfreq(size, 1 / rate_hz)
    inside = (hertz >= BAND_HZ[0]) & (hertz <= BAND_HZ[1])
    integrate = 2 * np.pi * hertz[inside] if recording.unit in _ACCELERATIONS else 1
    power = np.sum((np.abs(lines[inside]) / integrate) ** 2)
    return float(UNITS[recording.unit] * np.sqrt(2 * power / (size * np.sum(taper**2.0))))


def severity(
    recording: Recording, machine_class: str | None
) -> tuple[float | None, str | None, str]:
    """The velocity RMS, its zone for a key of `ZONE_LIMITS`, and why there is none, if not.

    Zone A is as new, B is acceptable for long-term running, C for a limited time, and D does damage.
    """
    velocity = velocity_rms(recording)
    if not machine_class:
        return velocity, None, ""
    if machine_class not in ZONE_LIMITS:
        raise ValueError(
            f"machine_class must be one of {', '.join(ZONE_LIMITS)}, but is {machine_class!r}."
        )
    if velocity is None:
        return None, None, "A zone needs the signal's unit, and 0.4 s at 2,000 Hz or more."
    if (recording.shaft_rpm or 0) <= SLOWEST_RPM_FOR_ZONES:
        return velocity, None, f"Zones are given only above {SLOWEST_RPM_FOR_ZONES} rpm."
    return velocity, "ABCD"[bisect_right(ZONE_LIMITS[machine_class], velocity)], ""
