"""Each finding in the words of a maintenance engineer."""

from bearing_tf.diagnosis.envelope.quality import Finding
from bearing_tf.signals import FAULTS, Recording
from bearing_tf.signals.evidence import Evidence, Family

PARTS = {"inner": "the inner race", "outer": "the outer race", "ball": "a ball or roller"}


def fault(name: str, recording: Recording, evidence: Evidence) -> Finding:
    family = evidence.faults[name]
    reason = (
        f"{_impacts(family, recording)}, the rate at which a defect on {PARTS[name]} is struck."
    )
    if name == "inner" and family.shaft_sidebands:
        reason += (
            " Their amplitude rises once per revolution, as such a defect passes through the load."
        )
    if name == "ball" and family.cage_sidebands:
        reason += (
            " Their amplitude rises with each revolution of the cage, as such a defect passes "
            "through the load."
        )
    if not (evidence.shaft_detected and evidence.speed_agrees):
        reason += " The signal does not confirm the stated speed, on which this rests."
    return Finding(
        reason + _drift(evidence),
        "Check the lubrication, plan to replace the bearing, and measure again soon to see how "
        "fast it grows.",
    )


def passing(name: str, recording: Recording, evidence: Evidence) -> Finding:
    return Finding(
        f"{_impacts(evidence.faults[name], recording)}, as from a defect on {PARTS[name]}, but only "
        "in part of the recording.",
        "Record again at a steady speed and load.",
    )


def healthy(recording: Recording, evidence: Evidence) -> Finding:
    kind = "impacts of a bearing defect" if recording.orders else "impacts that point to a bearing"
    reason = f"The machine is running, the signal is clear, and it shows no {kind}."
    if evidence.strongest.harmonics >= 2 and not recording.orders:
        reason += f" Its strongest periodicity is {_rate(evidence.strongest, recording)}"
        reason += f", which is {_source(evidence.strongest, evidence)}."
    return Finding(reason + _drift(evidence), "Measure again at the usual interval.")


def other_speed(name: str, rpm: float, recording: Recording, evidence: Evidence) -> Finding:
    return Finding(
        f"{_impacts(evidence.unexplained, recording)}. That fits no fault at "
        f"{recording.shaft_rpm:,.0f} rpm, but would fit a defect on {PARTS[name]} at {rpm:,.0f} rpm.",
        f"Measure the shaft's speed; if it is near {rpm:,.0f} rpm, run this again with that.",
    )


def doubt(probabilities: dict[str, float], recording: Recording, evidence: Evidence) -> Finding:
    """Why neither a fault nor `healthy` reached its threshold."""
    likeliest = max(FAULTS, key=lambda each: probabilities[each])
    again = "Measure again soon, under load and close to the bearing, and compare."
    if probabilities[likeliest] > max(probabilities["healthy"], probabilities["unsure"] / 2):
        return Finding(
            f"{_impacts(evidence.faults[likeliest], recording)}, which hints at a defect on "
            f"{PARTS[likeliest]}, but not clearly enough to name it." + _drift(evidence),
            again,
        )
    family = evidence.strongest
    if family.harmonics < 2:
        return Finding(
            "No regular impacts stand out, but the vibration is less even than a healthy bearing's.",
            f"Check the lubrication and look for loose parts. {again}",
        )
    found = f"{_impacts(family, recording)}, which is {_source(family, evidence)}."
    if not recording.orders:
        return Finding(found, "Give the bearing's number, orders or geometry to name the part.")
    return Finding(
        f"{found} No one fault of this bearing explains the signal." + _drift(evidence),
        f"Check the speed and the bearing's number. {again}",
    )


def strongest(channel: str, ratio: float, is_here: bool) -> Finding:
    """With no action of its own at the strongest channel."""
    if is_here:
        return Finding("Other channels show it too, but it is strongest here.", "")
    return Finding(
        f"It is {ratio:.1f} times as strong at {channel}, so this may be that bearing's fault.",
        f"Inspect the bearing at {channel} first.",
    )


def _rate(family: Family, recording: Recording) -> str:
    hertz = family.order * (recording.shaft_rpm or 0) / 60
    return f"{family.order:.2f} times per revolution ({hertz:.1f} Hz)"


def _impacts(family: Family, recording: Recording) -> str:
    return f"Impacts repeat {_rate(family, recording)}"


def _source(family: Family, evidence: Evidence) -> str:
    if family.shaft_multiple:
        return (
            f"a multiple of the shaft's speed ({family.shaft_multiple} per revolution), as from blades, "
            "gears or looseness"
        )
    if family.on_mains:
        return "a multiple of the mains frequency"
    if not evidence.shaft_detected:
        return "no multiple of the stated speed"
    return "no multiple of the shaft's speed, as with a bearing defect or another machine"


def _drift(evidence: Evidence) -> str:
    drift = evidence.analysis.drift
    return f" The speed varied by {drift:.0%}, which was allowed for." if drift >= 0.01 else ""
