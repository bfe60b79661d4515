"""Whether a machine needs attention: `alert`, `check` or `normal`."""

from typing import NamedTuple

from bearing_tf.diagnosis.envelope import wording
from bearing_tf.diagnosis.envelope.baseline import Change, Comparison
from bearing_tf.diagnosis.envelope.classifier import Thresholds
from bearing_tf.diagnosis.envelope.verdict import Verdict
from bearing_tf.diagnosis.envelope.wording import Finding
from bearing_tf.signals.evidence import Evidence, Family

STATUSES = ("alert", "check", "normal")  # the most urgent first


class Outcome(NamedTuple):
    """A status, the verdict that goes with it, and why."""

    status: str
    verdict: str
    finding: Finding


def decide(verdict: Verdict, comparison: Comparison | None, thresholds: Thresholds) -> Outcome:
    """The first rule that applies. A marked rise over the baseline rules out `healthy`."""
    baseline_faults, rise, change, obstacle = comparison or Comparison(())
    evidence, own = verdict.evidence, verdict.finding
    impacts = _strong_impacts(evidence, thresholds)
    # With no geometry, a baseline names no fault even if it has one.
    may_be_a_fault = not evidence.faults and impacts is evidence.unexplained
    has_sound_baseline = rise is not None and not (baseline_faults or may_be_a_fault)
    if verdict.faults:
        outcome = Outcome("alert", verdict.name, own)
    elif rise and change and change >= Change.MARKED:
        # Beside a clear rise of the floor, only a clear rise of the harmonics leads the wording.
        floor_is_clear = rise.floor_db >= thresholds.floor_clear_db
        least_db = thresholds.lines_clear_db if floor_is_clear else 2 * thresholds.lines_scatter_db
        lines_rose = max(rise.lines_db.values()) > least_db
        is_alert = change == Change.CLEAR or (impacts and not has_sound_baseline)
        finding = wording.risen(rise, lines_rose, evidence)
        outcome = Outcome("alert" if is_alert else "check", "unsure", finding)
    elif rise and has_sound_baseline and rise.floor_db < -thresholds.floor_clear_db:
        # So great a fall suggests a loose sensor, which could hide a fault.
        outcome = Outcome("check", "unsure", wording.slightly_changed(own, rise))
    elif verdict.name == "healthy" and not (impacts and not has_sound_baseline):
        outcome = Outcome("normal", "healthy", own)
    elif impacts and not has_sound_baseline:
        finding = own if verdict.fault_in_part else wording.strong_impacts(impacts, evidence)
        outcome = Outcome("alert", "unsure", finding)
    elif not (has_sound_baseline and verdict.good_signal) or verdict.fault_in_part:
        outcome = Outcome("check", "unsure", own)
    elif change == Change.NONE:
        outcome = Outcome("normal", "unsure", wording.unchanged(impacts, evidence))
    else:
        assert rise
        outcome = Outcome("check", "unsure", wording.slightly_changed(own, rise))
    return outcome._replace(
        finding=wording.compared(outcome.finding, rise, baseline_faults, obstacle)
    )


def with_zone(outcome: Outcome, velocity_mm_s: float | None, zone: str | None) -> Outcome:
    """Zones C and D are an alert, whatever the bearing shows."""
    if not (velocity_mm_s and zone in ("C", "D")):
        return outcome
    finding = wording.in_zone(outcome.finding, outcome.status == "normal", velocity_mm_s, zone)
    return Outcome("alert", outcome.verdict, finding)


def _strong_impacts(evidence: Evidence, thresholds: Thresholds) -> Family | None:
    """Periodic impacts that are stronger than those of nearly all sound machines."""
    if evidence.unexplained.strength > thresholds.impacts:
        return evidence.unexplained
    if evidence.strongest.strength > thresholds.synchronous_impacts:
        return evidence.strongest
    return None
