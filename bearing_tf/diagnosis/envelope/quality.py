"""What a recording must offer to be called healthy. Nothing is fitted."""

import numpy as np

from bearing_tf.diagnosis.envelope.wording import Finding
from bearing_tf.signals import Recording
from bearing_tf.signals.evidence import Evidence
from bearing_tf.signals.indicators import BAND_HZ, LOWEST_HZ
from bearing_tf.signals.quality import is_clipped
from bearing_tf.signals.severity import is_velocity

REVOLUTIONS_FOR_HEALTHY = 25
LOWEST_RATE_HZ = 8000
RINGING_HZ = 2500  # housings ring from about here up
DULLEST_DB = -20  # a hundredth of the power density below 1 kHz
UNEVEN_DB = 6  # the floor of plain noise scatters by about 1 dB from band to band


def lacking(recording: Recording, evidence: Evidence) -> Finding | None:
    """Why a fault might not have shown in this recording, or `None` if one would have."""
    assert recording.shaft_rpm
    if is_velocity(recording.unit):
        return Finding(
            "The signal is velocity, which hides bearing defects",
            "The signal is a velocity, in which the high frequencies of a defect's impacts are lost.",
            "Record acceleration.",
        )
    if recording.turns < REVOLUTIONS_FOR_HEALTHY:
        return Finding(
            "The recording is too short",
            f"The recording spans {recording.turns:.0f} revolutions of the shaft, too few to rule "
            "out a fault.",
            f"Record for at least {60 * REVOLUTIONS_FOR_HEALTHY / recording.shaft_rpm + 0.05:.1f} s.",
        )
    if recording.sample_rate_hz < LOWEST_RATE_HZ:
        return Finding(
            "The sample rate is too low",
            f"At {recording.sample_rate_hz:,.0f} samples a second, the ringing that a defect "
            "causes may lie above what was recorded.",
            f"Record at {LOWEST_RATE_HZ:,} Hz or more.",
        )
    # In a recording of under half a second, one band's level scatters enough to mimic a resonance.
    bands = int(np.ceil(0.5 * recording.sample_rate_hz / len(recording.signal)))
    padded_db = np.pad(evidence.indicators.floor_db, (0, bands - 1), "edge")
    floor_db = np.convolve(padded_db, np.ones(bands) / bands, "valid")
    # A sensor has at most one resonance of its own, so a second shows that the housing is shaken.
    if not evidence.speed.shaft_detected and _resonances(floor_db) < 2:
        return Finding(
            "The signal shows no sign of a running machine",
            f"Nothing in the signal repeats at about {recording.shaft_rpm:,.0f} rpm, and the rest "
            "looks like a sensor's own noise, so the machine may not have been running.",
            "Check the speed, the sensor and its cable, and record while the machine runs.",
        )
    if not _has_bandwidth(floor_db, evidence.analysis.tonal_share):
        return Finding(
            "The signal holds no high-frequency vibration",
            f"Above {RINGING_HZ:,} Hz, where a defect's impacts ring, the signal holds almost "
            "nothing, or only the recorder's own noise.",
            "Check that this channel is an accelerometer, switch off any low-pass filter, and "
            "mount the sensor firmly.",
        )
    if is_clipped(recording.signal):
        return Finding(
            "The sensor was overloaded",
            "The sensor reached its limit, so impacts may have been cut off.",
            "Record again with a wider range or less gain.",
        )
    return None


def _resonances(floor_db: np.ndarray) -> int:
    """How many times the noise floor rises by `UNEVEN_DB`, and then falls by as much."""
    count, direction, extreme_db = 0, -1, floor_db[0]
    for level_db in floor_db:
        if direction * (level_db - extreme_db) > 0:
            extreme_db = level_db
        elif abs(level_db - extreme_db) >= UNEVEN_DB:
            count += direction > 0
            direction, extreme_db = -direction, level_db
    return count


def _has_bandwidth(floor_db: np.ndarray, tonal_share: float) -> bool:
    """Whether what lies above `RINGING_HZ` comes from the machine, and not from the recorder.

    A resonance there settles it. A floor that only slopes may be what a filter lets through, so it
    must be nearly as high as the lower bands. A flat one may be the recorder's own noise, so it must
    be the signal's main content; beside pure tones, it is what a tachometer or a current probe gives.
    """
    low, high = np.split(floor_db, [RINGING_HZ // BAND_HZ])
    if high.max() - np.median(low[: LOWEST_HZ // BAND_HZ]) < DULLEST_DB:
        return False
    dips_db = np.maximum(
        np.minimum.accumulate(floor_db), np.minimum.accumulate(floor_db[::-1])[::-1]
    )
    if (high - dips_db[len(low) :]).max() >= UNEVEN_DB:
        return True
    passband = high[: len(high) * 5 // 6]  # without the start of the anti-aliasing filter's slope
    if np.ptp(passband) >= UNEVEN_DB:
        return bool(high.max() - low.max() > DULLEST_DB / 2)
    return bool(high.max() - low.max() > -UNEVEN_DB / 2 and tonal_share < 0.99)
