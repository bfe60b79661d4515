"""Name a fault from one recording, its speed and its geometry. No labels and no Keras."""

from dataclasses import dataclass, field

import numpy as np
import scipy.ndimage

from bearing_tf.diagnosis.envelope.demodulation import Band, demodulate
from bearing_tf.signals import Recording, is_clipped

RATES = np.linspace(0.955, 1.035, 161)  # true over computed frequency: 3% of speed, and slip
SLIP = 0.015
HARMONICS = np.arange(1, 4)
DEEP = 0.3  # modulation depth from which lines are a fault's and not a trace of one
IMPULSIVE = 3.0  # envelope kurtosis; noise gives 2
LEAST_TURNS, LEAST_TURNS_FOR_HEALTHY = 10, 25
LOWEST_RPM = 100
LOWEST_RATE_FOR_HEALTHY_HZ = 8000  # housings ring at a few kilohertz
_MAINS_HZ = np.array([50, 60, 100, 120, 150, 180, 200, 240, 300, 360])


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A verdict and its grounds.

    Attributes:
        verdict: `healthy`, `inner`, `outer`, `ball` or `unsure`.
        reason: In plain words.
        strength_db: How far the best fault's harmonics stand above the noise, on average.
        clipped: Whether the sensor reached its limit.
        band: The band that was judged, with its envelope spectrum.
    """

    verdict: str
    reason: str
    strength_db: float
    clipped: bool
    band: Band = field(repr=False)


@dataclass(frozen=True, eq=False)
class _Family:
    """The best set of harmonics for one fault."""

    fault: str
    band: Band
    hertz: float
    strength_db: float
    depth: float
    harmonics: int  # that stand out of the noise, counted from the first


def diagnose(recording: Recording) -> Diagnosis:
    """Judge a recording that has a `shaft_rpm` and `orders`. In doubt, the answer is `unsure`."""
    shaft_hz, turns = _check(recording)
    faults_hz = recording.fault_frequencies_hz
    top_hz = 1.05 * len(HARMONICS) * max(faults_hz.values()) + 1.5 * shaft_hz
    bands, own_lines = demodulate(recording.signal, recording.sample_rate_hz, shaft_hz, top_hz)
    families = [
        max((_family(fault, hertz, band) for band in bands), key=_merit)
        for fault, hertz in faults_hz.items()
    ]
    families.sort(key=_merit, reverse=True)
    found = [family for family in families if family.harmonics >= 2]
    clipped, best = is_clipped(recording.signal), families[0]
    band = best.band
    if found:
        verdict, reason = _name(found, recording, own_lines)
    else:
        band = max(bands, key=lambda each: each.kurtosis)
        verdict, reason = _without_lines(recording, bands, band, turns, clipped)
    reason += "; the signal is clipped" * clipped
    return Diagnosis(verdict, reason, round(best.strength_db, 1), clipped, band)


def _check(recording: Recording) -> tuple[float, float]:
    name, rpm = recording.name, recording.shaft_rpm
    if not (rpm and recording.orders):
        raise ValueError(f"{name} needs a shaft speed (--rpm) and a geometry (--bearing)")
    if not rpm > LOWEST_RPM:
        raise ValueError(
            f"{name} is given {rpm:g} rpm, which looks like a speed in Hz: {60 * rpm:g} rpm? "
            f"Shafts must turn at over {LOWEST_RPM} rpm"
        )
    if not (np.isfinite(recording.signal).all() and np.ptp(recording.signal.astype(np.float32))):
        raise ValueError(f"{name} is flat, or holds NaN")
    turns = len(recording.signal) / recording.sample_rate_hz * rpm / 60
    if turns < LEAST_TURNS:
        raise ValueError(
            f"{name} is too short: {turns:.1f} turns of the shaft, and {LEAST_TURNS} are needed"
        )
    if recording.sample_rate_hz < 10 * max(recording.fault_frequencies_hz.values()):
        raise ValueError(f"{name} is sampled too slowly for faults at {rpm:g} rpm")
    return rpm / 60, turns


def _at(band: Band, values: np.ndarray, hertz: np.ndarray, slack: int = 1) -> np.ndarray:
    """The highest value within `slack` lines of each frequency."""
    lines = np.rint(np.asarray(hertz) / band.hertz[1]).astype(int).clip(0, len(values) - 1)
    return scipy.ndimage.maximum_filter1d(values, 2 * slack + 1)[lines]


def _family(fault: str, nominal_hz: float, band: Band) -> _Family:
    places_hz = nominal_hz * RATES[:, None] * HARMONICS
    prominence = _at(band, band.prominence, places_hz)
    # A harmonic counts for no more than the first, which other faults' harmonics cannot supply.
    decibels = 10 * np.log10(np.minimum(prominence, 2 * prominence[:, :1]) + 1e-9).mean(axis=1)
    best = (
        decibels + 1e-3 * np.log(_at(band, band.prominence, places_hz, 0) + 1e-9).sum(axis=1)
    ).argmax()
    stands = prominence[best] > [band.threshold(chance) for chance in (1e-6, 1e-3, 1e-3)]
    depth = _at(band, band.depth, places_hz[best])[0]
    return _Family(fault, band, places_hz[best, 0], decibels[best], depth, stands[0] * stands.sum())


def _merit(family: _Family) -> tuple[bool, float]:
    return family.harmonics >= 2, family.depth * family.strength_db


def _name(found: list[_Family], recording: Recording, own_lines: np.ndarray) -> tuple[str, str]:
    """The verdict when at least one fault's harmonics stand out."""
    assert recording.shaft_rpm and recording.orders
    shaft_hz, best = recording.shaft_rpm / 60, found[0]
    spacings_hz = {"inner": shaft_hz, "ball": shaft_hz * recording.orders.ftf}
    spacing_hz = spacings_hz.get(best.fault, shaft_hz)  # unbalance modulates an outer fault too
    rivals = [
        family
        for family in found
        if family.depth > best.depth / 2
        and family.strength_db > best.strength_db - 6
        and not _is_sideband(family, best, spacing_hz)
    ]
    if len(rivals) > 1 and all(abs(each.hertz / best.hertz - 1) < 0.005 for each in rivals):
        # One set of lines that fits two faults: only the sidebands can tell.
        sidebands = {fault: _has_sidebands(best, hertz) for fault, hertz in spacings_hz.items()}
        sidebands["outer"] = not any(sidebands.values())
        rivals = [family for family in rivals if sidebands[family.fault]] or rivals
        best = rivals[0]
    low, high = best.band.band_hz
    lines = (
        f"{best.harmonics} harmonics of {best.hertz / shaft_hz:.2f} orders ({best.hertz:.1f} Hz) "
        f"in the envelope of {low:.0f} to {high:.0f} Hz, modulation depth {best.depth:.2f}"
    )
    if other := _other_source(best, recording, own_lines):
        return "unsure", f"{lines}, but that may be {other}"
    if len(rivals) > 1:
        return "unsure", f"{lines}, with signs of both {rivals[0].fault} and {rivals[1].fault}"
    if best.depth < DEEP:
        return "unsure", f"{lines}: a trace of {best.fault}, too faint to name"
    if best.fault in spacings_hz and _has_sidebands(best, spacings_hz[best.fault]):
        lines += f", with sidebands at the {'shaft' if best.fault == 'inner' else 'cage'}'s speed"
    return best.fault, lines


def _is_sideband(family: _Family, of: _Family, spacing_hz: float) -> bool:
    away = abs(family.hertz - of.hertz) / spacing_hz
    return round(away) in (1, 2) and abs(away / round(away) - 1) < 0.07


def _has_sidebands(family: _Family, spacing_hz: float) -> bool:
    band = family.band
    sides_hz = family.hertz + spacing_hz * RATES[:, None] * [-1, 1]
    depth = _at(band, band.depth * (band.prominence > band.threshold(1e-3)), sides_hz)
    return bool(depth.min(axis=1).max() > 0.1 * family.depth)


def _other_source(family: _Family, recording: Recording, own_lines: np.ndarray) -> str | None:
    """What else may beat at this family's frequency."""
    assert recording.shaft_rpm
    shaft_hz, step_hz = recording.shaft_rpm / 60, family.band.hertz[1]
    if (np.abs(_MAINS_HZ - family.hertz) < np.maximum(step_hz / 2, 0.002 * _MAINS_HZ)).any():
        return "mains hum"
    order = max(1, round(family.hertz / shaft_hz))
    # The family's own harmonics are in the signal too, and must not vote on the shaft's speed.
    multiple = np.arange(len(own_lines)) * step_hz / family.hertz
    apart = np.abs(multiple - np.round(multiple)) * family.hertz > 3 * step_hz
    speeds_hz = _shaft_speeds_hz(family.band, own_lines * apart, shaft_hz, leave_out=order)
    if np.abs(order * speeds_hz - family.hertz).min() < step_hz:
        return f"the shaft's harmonic {order}, from gears, blades or looseness"
    computed_hz = recording.fault_frequencies_hz[family.fault] * speeds_hz / shaft_hz
    if np.abs(family.hertz / computed_hz - 1).min() > SLIP:
        return (
            f"another bearing: at the speed that the shaft's lines show, it misses {family.fault}"
        )
    return None


def _shaft_speeds_hz(
    band: Band, own_lines: np.ndarray, stated_hz: float, leave_out: int
) -> np.ndarray:
    """The speeds within 3.5% that best fit the shaft's own lines; all of them if it has none."""
    speeds_hz = stated_hz * np.linspace(0.965, 1.035, 281)
    evidence = np.zeros(len(speeds_hz))
    # Higher up, the envelope's lines may be the fault's own sidebands.
    for spectrum, highest in ((own_lines, 8), (band.prominence, 2)):
        multiples = [each for each in range(1, highest + 1) if each % leave_out]
        places = np.outer(speeds_hz, multiples) / band.hertz[1]
        lines = np.interp(places, np.arange(len(spectrum)), spectrum)
        evidence += np.log(np.maximum(lines / band.threshold(1e-4), 1)).sum(axis=1)
    return speeds_hz[evidence >= 0.97 * evidence.max()]


def _without_lines(
    recording: Recording, bands: list[Band], roughest: Band, turns: float, clipped: bool
) -> tuple[str, str]:
    """`healthy` only if a fault would have shown, and nothing else is amiss."""
    assert recording.shaft_rpm
    if roughest.kurtosis > IMPULSIVE + 30 / np.sqrt(
        np.ptp(roughest.band_hz) * turns * 60 / recording.shaft_rpm
    ):
        low, high = roughest.band_hz
        return "unsure", (
            f"impacts in {low:.0f} to {high:.0f} Hz (kurtosis {roughest.kurtosis:.1f}; noise: 2) "
            "that match no fault frequency; check the speed and the geometry"
        )
    for fault, hertz in recording.fault_frequencies_hz.items():
        for band in bands:
            lines = band.depth * (band.prominence > band.threshold(1e-8))
            if _at(band, lines, hertz * RATES).max() > DEEP:
                return "unsure", f"one line near the {fault} frequency, with no harmonics"
    if turns < LEAST_TURNS_FOR_HEALTHY:
        return (
            "unsure",
            f"no fault found, but {turns:.0f} turns of the shaft are too few to rule one out",
        )
    if recording.sample_rate_hz < LOWEST_RATE_FOR_HEALTHY_HZ:
        return "unsure", "no fault found, but the sample rate is too low to hear a housing ring"
    if clipped:
        return "unsure", "no fault found, but impacts may have been cut off"
    return "healthy", f"no fault frequency and no unexplained impacts in any of {len(bands)} bands"
