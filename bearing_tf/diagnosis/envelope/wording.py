"""Each finding in the words of a maintenance engineer."""

from collections.abc import Sequence
from typing import NamedTuple

from bearing_tf.signals import FAULTS
from bearing_tf.signals.evidence import Evidence, Family
from bearing_tf.signals.indicators import OTHER, Rise

PARTS = {"inner": "the inner race", "outer": "the outer race", "ball": "a ball or roller"}
_MEASURE_AGAIN = "Measure again soon, under load and close to the bearing, and compare."
_AS_USUAL = "Measure again at the usual interval."


class Finding(NamedTuple):
    """What was found.

    Attributes:
        summary: A few words for a table.
        reason: The same in full sentences.
        action: What to do next.
        family: The impacts that the reason speaks of, if it speaks of any.
    """

    summary: str
    reason: str
    action: str
    family: Family | None = None


def fault(names: Sequence[str], evidence: Evidence) -> Finding:
    first, *others = names
    family = evidence.faults[first]
    reason = (
        f"{_impacts(family, evidence)}, the rate at which a defect on {PARTS[first]} is struck."
    )
    if first == "inner" and family.shaft_sidebands:
        reason += (
            " Their amplitude rises once per revolution, as such a defect passes through the load."
        )
    if first == "ball" and family.cage_sidebands:
        reason += (
            " Their amplitude rises with each revolution of the cage, as such a defect passes "
            "through the load."
        )
    for other in others:
        rate = _rate(evidence.faults[other], evidence)
        reason += f" Further impacts repeat {rate}, as from a defect on {PARTS[other]}."
    return Finding(
        f"Bearing damage on {_parts(names)}",
        reason + _speed(evidence),
        "Check the lubrication, plan to replace the bearing, and measure again soon to see how "
        "fast the damage grows.",
        family,
    )


def fault_in_part(name: str, evidence: Evidence) -> Finding:
    return Finding(
        f"Signs of damage on {PARTS[name]}, in part of the recording",
        f"{_impacts(evidence.faults[name], evidence)}, as from a defect on {PARTS[name]}, but only "
        "in part of the recording.",
        "Record again at a steady speed and load.",
        evidence.faults[name],
    )


def healthy(evidence: Evidence) -> Finding:
    kind = "impacts of a bearing defect" if evidence.faults else "impacts that point to a bearing"
    reason, family = f"The signal is clear, and it shows no {kind}.", None
    if evidence.strongest.harmonics >= 2 and not evidence.faults:
        family = evidence.strongest
        reason += f" Its strongest periodicity is {_rate(family, evidence)}"
        reason += f", which is {_source(family)}."
    return Finding("No sign of bearing damage", reason + _speed(evidence), _AS_USUAL, family)


def doubt(probabilities: dict[str, float], evidence: Evidence) -> Finding:
    """Why neither a fault nor `healthy` reached its threshold."""
    likeliest = max(FAULTS, key=lambda each: probabilities[each])
    if probabilities[likeliest] > max(probabilities["healthy"], probabilities["unsure"] / 2):
        return Finding(
            f"Faint signs of damage on {PARTS[likeliest]}",
            f"{_impacts(evidence.faults[likeliest], evidence)}, which hints at a defect on "
            f"{PARTS[likeliest]}, but not clearly enough to name it." + _speed(evidence),
            _MEASURE_AGAIN,
            evidence.faults[likeliest],
        )
    if evidence.strongest.harmonics < 2:
        return Finding(
            "Uneven vibration, with no regular impacts",
            "No regular impacts stand out, but the vibration is less even than a healthy bearing's.",
            f"Check the lubrication and look for loose parts. {_MEASURE_AGAIN}",
        )
    return _unnamed("Light", evidence.strongest, evidence)


def strong_impacts(family: Family, evidence: Evidence) -> Finding:
    finding = _unnamed("Strong", family, evidence)
    return finding._replace(
        reason=f"{finding.reason} They are stronger than on a sound machine.",
        action=f"Inspect the machine. {finding.action}",
    )


def risen(rise: Rise, lines_rose: bool, evidence: Evidence) -> Finding:
    """A rise of the noise floor alone does not name the bearing: misalignment causes one too."""
    name = max(rise.lines_db, key=lambda each: rise.lines_db[each] - (each == OTHER))
    if not lines_rose:
        return Finding(
            f"High-frequency vibration is up {rise.floor_db:.0f} dB on the baseline",
            "The machine has changed since the baseline, but no periodic impacts have grown clearly. Bearing "
            "wear, poor lubrication, misalignment and a higher load can each cause that.",
            "Check the lubrication, the alignment and the load, and that the sensor and its gain "
            "are as they were. Then measure again.",
        )
    family = evidence.faults.get(name, evidence.unexplained)
    cause = f"as from a defect on {PARTS[name]}" if name in PARTS else "at no known fault's rate"
    return Finding(
        f"Impacts are up {rise.lines_db[name]:.0f} dB on the baseline, {cause}",
        f"{_impacts(family, evidence)}, {cause}, and they have grown since the baseline.",
        f"Inspect the bearing and its lubrication. {_MEASURE_AGAIN}",
        family,
    )


def unchanged(impacts: Family | None, evidence: Evidence) -> Finding:
    reason = "Nothing has changed since the baseline, in which no fault is named."
    if impacts:
        reason += f" {_impacts(impacts, evidence)}, which is {_source(impacts)}."
    return Finding("No change since the baseline", reason, _AS_USUAL, impacts)


def slightly_changed(finding: Finding, rise: Rise) -> Finding:
    if rise.floor_db < 0:
        return finding._replace(
            summary=f"High-frequency vibration is down {-rise.floor_db:.0f} dB on the baseline",
            action="Check that the sensor's mounting and gain, and the load, are as they were for "
            "the baseline. After a repair, record a new baseline.",
        )
    return finding._replace(summary=f"{finding.summary}; a small rise since the baseline")


def compared(
    finding: Finding, rise: Rise | None, baseline_faults: Sequence[str], obstacle: str | None
) -> Finding:
    """The finding with whatever there is to say about a baseline."""
    sentences = [finding.reason]
    if rise:
        sentences.append(
            f"Against the baseline, the noise floor above 1 kHz is at {rise.floor_db:+z.0f} dB, and "
            f"periodic impacts are at {max(rise.lines_db.values()):+z.0f} dB."
        )
    if obstacle:
        sentences.append(f"The baseline was not used, because {obstacle}.")
    if baseline_faults:
        sentences.append(
            f"The baseline itself shows a defect on {_parts(baseline_faults)}, so it is no record "
            "of a sound machine."
        )
    summary = finding.summary + "; not compared with its baseline" * bool(obstacle)
    return finding._replace(summary=summary, reason=" ".join(sentences))


def in_zone(finding: Finding, is_only_cause: bool, velocity_mm_s: float, zone: str) -> Finding:
    """For zone C or D."""
    summary = f"Overall vibration of {velocity_mm_s:.1f} mm/s, in zone {zone}"
    advice = {"C": "plan to find and mend the cause", "D": "find and mend the cause now"}[zone]
    action = f"The overall vibration is in zone {zone}: {advice}."
    if is_only_cause:
        action += " Look first for unbalance, misalignment and loose fixings."
        return finding._replace(summary=summary, action=action)
    return finding._replace(
        summary=f"{summary}. {finding.summary}", action=f"{action} {finding.action}"
    )


def at_strongest(finding: Finding) -> Finding:
    remark = "Other channels show it too, but it is strongest here."
    return finding._replace(reason=f"{finding.reason} {remark}")


def stronger_elsewhere(finding: Finding, channel: str, ratio: float) -> Finding:
    remark = f"It is {ratio:.1f} times as strong at {channel}, so this may be that bearing's fault."
    return finding._replace(
        reason=f"{finding.reason} {remark}", action=f"Inspect the bearing at {channel} first."
    )


def _unnamed(size: str, family: Family, evidence: Evidence) -> Finding:
    summary = f"{size} impacts, {family.order:.2f} per revolution, of unknown cause"
    found = f"{_impacts(family, evidence)}, which is {_source(family)}."
    if not evidence.faults:
        action = "Give the bearing's number, orders or geometry to name the part."
        return Finding(summary, found + _speed(evidence), action, family)
    return Finding(
        summary,
        f"{found} No fault of this bearing clearly explains them." + _speed(evidence),
        f"Check the speed and the bearing's number. {_MEASURE_AGAIN}",
        family,
    )


def _parts(names: Sequence[str]) -> str:
    return " and on ".join(PARTS[name] for name in names)


def _rate(family: Family, evidence: Evidence) -> str:
    hertz = family.order * evidence.shaft_rpm / 60
    return f"{family.order:.2f} times per revolution ({hertz:.1f} Hz)"


def _impacts(family: Family, evidence: Evidence) -> str:
    return f"Impacts repeat {_rate(family, evidence)}"


def _source(family: Family) -> str:
    if family.shaft_multiple:
        return (
            f"a multiple of the shaft's speed ({family.shaft_multiple} per revolution), as from "
            "blades, gears or looseness"
        )
    if family.on_mains:
        return "a multiple of the mains frequency"
    return "no multiple of the shaft's speed, as with a bearing defect or another shaft"


def _speed(evidence: Evidence) -> str:
    """Whatever the reader should know of the speed that the finding rests on."""
    speed, drift, remark = evidence.speed, evidence.analysis.drift, ""
    if not speed.measured:
        remark = " The shaft's lines are too weak to measure its speed, so the stated one was used."
    elif abs(speed.ratio - 1) >= 0.02:
        remark = (
            f" The speed was measured as {evidence.shaft_rpm:,.0f} rpm, {abs(speed.ratio - 1):.0%} "
            f"{'above' if speed.ratio > 1 else 'below'} the stated one."
        )
        if not speed.shaft_detected:
            remark += " The shaft's own lines do not confirm that."
    if speed.shaft_detected and speed.votes_elsewhere > speed.shaft_votes:
        remark += " Some lines fit quite another speed better, so check the stated one."
    return remark + f" The speed varied by {drift:.0%}, which was allowed for." * (drift >= 0.01)
