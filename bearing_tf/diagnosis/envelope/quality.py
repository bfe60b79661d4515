"""What a recording must offer to be called healthy. Nothing is fitted."""

from typing import NamedTuple

from bearing_tf.signals import Recording
from bearing_tf.signals.evidence import RINGING_HZ, Evidence
from bearing_tf.signals.quality import is_clipped

REVOLUTIONS_FOR_HEALTHY = 25
LOWEST_RATE_HZ = 8000  # housings ring at a few kilohertz
DULLEST_DB = -20  # a hundredth of the power density below 1 kHz


class Finding(NamedTuple):
    """A sentence on what was found, and one on what to do next."""

    reason: str
    action: str


def lacking(recording: Recording, evidence: Evidence) -> Finding | None:
    """Why a fault might not have shown in this recording, or `None` if one would have."""
    assert recording.shaft_rpm
    if recording.turns < REVOLUTIONS_FOR_HEALTHY:
        return Finding(
            f"The recording spans {recording.turns:.0f} revolutions of the shaft, too few to rule out a "
            "fault.",
            f"Record for at least {60 * REVOLUTIONS_FOR_HEALTHY / recording.shaft_rpm + 0.05:.1f} s.",
        )
    if recording.sample_rate_hz < LOWEST_RATE_HZ:
        return Finding(
            f"At {recording.sample_rate_hz:,.0f} samples a second, the ringing that a defect "
            "causes may lie above what was recorded.",
            f"Record at {LOWEST_RATE_HZ:,} Hz or more.",
        )
    if not evidence.shaft_detected:
        return Finding(
            f"Nothing in the signal repeats at about {recording.shaft_rpm:,.0f} rpm, so the "
            "machine may not have been running.",
            "Check the speed, the sensor and its cable, and record while the machine runs.",
        )
    if evidence.ringing_db < DULLEST_DB:
        return Finding(
            f"The signal holds almost nothing above {RINGING_HZ:,} Hz, where a defect's impacts "
            "ring.",
            "Switch off any low-pass filter, mount the sensor firmly, and record acceleration.",
        )
    if is_clipped(recording.signal):
        return Finding(
            "The sensor reached its limit, so impacts may have been cut off.",
            "Record again with a wider range or less gain.",
        )
    return None
