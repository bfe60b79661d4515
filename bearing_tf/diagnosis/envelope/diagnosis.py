"""`diagnose`: a verdict, a status, and the evidence for both."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bearing_tf.diagnosis.envelope import wording
from bearing_tf.diagnosis.envelope.baseline import Baseline, Comparison, compare
from bearing_tf.diagnosis.envelope.classifier import EnvelopeClassifier, load_classifier
from bearing_tf.diagnosis.envelope.status import Outcome, decide, with_zone
from bearing_tf.diagnosis.envelope.verdict import Verdict, weigh, without_healthy
from bearing_tf.signals import FAULTS, Recording, is_clipped
from bearing_tf.signals.envelope import LINES_PER_ORDER
from bearing_tf.signals.evidence import Family, check_analysable
from bearing_tf.signals.lines import HARMONICS
from bearing_tf.signals.severity import severity, unit_ratio


class Band(NamedTuple):
    """One band, and the modulation depth of its squared envelope at each frequency."""

    band_hz: tuple[float, float]
    hertz: np.ndarray
    depth: np.ndarray


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A verdict, a status and their evidence.

    Attributes:
        verdict: `healthy`, `inner`, `outer`, `ball` or `unsure`.
        status: `alert`, `check` or `normal`: whether the machine needs attention.
        faults: Every fault that is named. The first is the verdict.
        summary: The reason for the status, in a few words.
        reason: What was found, and what to do next, in full sentences.
        action: The last part of `reason`: what to do next.
        probabilities: Of each of the five verdicts. They sum to 1, unless two faults are each
            likelier than not.
        measured_rpm: The speed that it was judged at; `None` if the signal does not tell it, so
            that the stated speed was used.
        order: Of the impacts that `reason` speaks of, in multiples of that speed; `None` if it
            speaks of none.
        strength_db: How far their harmonics, or else the strongest, stand above the noise.
        impact_level: The RMS of the vibration that they modulate, in the signal's unit.
        floor_rise_db, lines_rise_db: The rise over the baseline of the noise floor above 1 kHz, and
            of the family of harmonics that rose most; `None` without a comparison.
        baseline_faults: The faults that the baseline itself shows.
        velocity_mm_s, zone: The overall vibration and its ISO 20816-3 zone, where they are known.
        clipped: Whether the sensor reached its limit.
        band: The band that shows the impacts best.
        as_baseline: What a later recording is compared with.
    """

    verdict: str
    status: str
    faults: tuple[str, ...]
    summary: str
    reason: str
    action: str
    probabilities: dict[str, float]
    measured_rpm: float | None
    order: float | None
    strength_db: float
    impact_level: float
    floor_rise_db: float | None
    lines_rise_db: float | None
    baseline_faults: tuple[str, ...]
    velocity_mm_s: float | None
    zone: str | None
    clipped: bool
    band: Band = field(repr=False)
    as_baseline: Baseline = field(repr=False)

    @property
    def probability(self) -> float | None:
        """That the verdict is right; `None` for `unsure`."""
        return None if self.verdict == "unsure" else self.probabilities[self.verdict]


def diagnose(
    recording: Recording,
    classifier: EnvelopeClassifier | None = None,
    *,
    baseline: Recording | Diagnosis | None = None,
    machine_class: str | None = None,
) -> Diagnosis:
    """Diagnose one channel. In doubt, the verdict is `unsure`.

    Args:
        recording: Acceleration in any unit, with a `shaft_rpm` that may be up to 9% off. Without
            `orders` no fault can be named, and the reason describes any impacts instead.
        classifier: By default, the one that ships with the package.
        baseline: An earlier recording from the same sensor and at about the same speed, or its
            diagnosis. Either both state a unit, or neither does and they share their scale.
        machine_class: For an ISO 20816-3 zone, such as `group2-rigid`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import diagnose
        >>> recording = make_recording("outer", duration_s=2)
        >>> found = diagnose(recording, baseline=make_recording("healthy", duration_s=2))
        >>> found.verdict, found.status, found.lines_rise_db > 10
        ('outer', 'alert', True)
    """
    return diagnose_channels(
        [recording], classifier, baselines=[baseline], machine_class=machine_class
    )[0]


def diagnose_channels(
    channels: Sequence[Recording],
    classifier: EnvelopeClassifier | None = None,
    *,
    baselines: Sequence[Recording | Diagnosis | None] | None = None,
    machine_class: str | None = None,
) -> list[Diagnosis]:
    """Diagnose each channel of one machine. Where several show one fault, say where it is strongest.

    Channels that share their length, sample rate, speed and geometry measure the speed together.

    Args:
        channels: Recorded together. Each should have its `channel` name. Unless they state their
            units, they must share one.
        classifier, machine_class: As for `diagnose`.
        baselines: One for each channel, as for `diagnose`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import diagnose_channels
        >>> recording = make_recording("outer", duration_s=2)
        >>> [each.verdict for each in diagnose_channels([recording])]
        ['outer']
    """
    classifier = classifier or load_classifier()
    baselines = baselines or [None] * len(channels)
    if len(baselines) != len(channels):
        raise ValueError(f"There are {len(channels)} channels, but {len(baselines)} baselines.")
    verdicts = _verdicts(channels, classifier)
    comparisons = [
        compare(Baseline.of(verdict), earlier, classifier.thresholds) if earlier else None
        for verdict, earlier in zip(verdicts, _as_baselines(baselines, classifier), strict=True)
    ]
    outcomes = [
        decide(verdict, comparison, classifier.thresholds)
        for verdict, comparison in zip(verdicts, comparisons, strict=True)
    ]
    outcomes = _with_strongest_channel(outcomes, verdicts)
    return [
        _diagnosis(*each, machine_class)
        for each in zip(channels, verdicts, comparisons, outcomes, strict=True)
    ]


def _verdicts(channels: Sequence[Recording], classifier: EnvelopeClassifier) -> list[Verdict]:
    groups: dict[tuple, list[Recording]] = {}
    for each in channels:
        check_analysable(each)
        shared = len(each.signal), each.sample_rate_hz, each.shaft_rpm, each.orders
        groups.setdefault(shared, []).append(each)
    found = {
        channel: verdict
        for group in groups.values()
        for channel, verdict in zip(group, weigh(group, classifier), strict=True)
    }
    return [found[each] for each in channels]


def _as_baselines(
    given: Sequence[Recording | Diagnosis | None], classifier: EnvelopeClassifier
) -> list[Baseline | None]:
    recordings = [each for each in given if isinstance(each, Recording)]
    found: dict[object, Baseline] = {
        each: Baseline.of(verdict)
        for each, verdict in zip(recordings, _verdicts(recordings, classifier), strict=True)
    }
    return [each.as_baseline if isinstance(each, Diagnosis) else found.get(each) for each in given]


def _with_strongest_channel(outcomes: list[Outcome], verdicts: list[Verdict]) -> list[Outcome]:
    """A fault also reaches the neighbouring sensors. Only accelerations are set side by side."""
    outcomes = list(outcomes)
    unit = next((each.part.unit for each in verdicts if unit_ratio(each.part.unit, "g")), None)
    for fault in FAULTS:
        levels = {
            at: ratio * _impacts(each, each.evidence.faults[fault]).level
            for at, each in enumerate(verdicts)
            if each.name == fault and (ratio := unit_ratio(each.part.unit, unit))
        }
        if len(levels) < 2:
            continue
        strongest = max(levels, key=levels.__getitem__)
        name = verdicts[strongest].part.channel or str(strongest)
        for at, level in levels.items():
            finding = outcomes[at].finding
            outcomes[at] = outcomes[at]._replace(
                finding=wording.at_strongest(finding)
                if at == strongest
                else wording.stronger_elsewhere(finding, name, levels[strongest] / level)
            )
    return outcomes


class _Impacts(NamedTuple):
    strength_db: float
    level: float
    band: Band


def _impacts(verdict: Verdict, family: Family) -> _Impacts:
    """How strong a family is, in the band that shows it best."""
    analysis, speed = verdict.evidence.analysis, verdict.evidence.speed.ratio
    lines = np.rint(speed * family.order * HARMONICS * LINES_PER_ORDER).astype(int)
    lines = lines[lines < len(analysis.orders)]
    power, floor = analysis.power[:, lines], analysis.floor[:, lines]
    row = int(np.sum(power - analysis.threshold * floor, axis=1).argmax())
    low, high = analysis.bands_hz[row]
    hertz = analysis.orders / speed * verdict.evidence.shaft_rpm / 60
    modulated = np.sqrt(power[-1]).mean() / 2 * (1 - analysis.tonal_share)
    return _Impacts(
        round(float(np.mean(10 * np.log10(power[row] / floor[row]))), 1),
        float(verdict.part.signal.std(dtype=float) * np.sqrt(modulated)),
        Band((low, high), hertz, np.sqrt(analysis.power[row])),
    )


def _diagnosis(
    recording: Recording,
    verdict: Verdict,
    comparison: Comparison | None,
    outcome: Outcome,
    machine_class: str | None,
) -> Diagnosis:
    velocity_mm_s, zone, why_no_zone = severity(recording, machine_class)
    status, name, finding = with_zone(outcome, velocity_mm_s, zone)
    impacts = _impacts(verdict, finding.family or verdict.evidence.strongest)
    baseline_faults, rise, _, _ = comparison or Comparison(())
    overruled = name != verdict.name
    return Diagnosis(
        verdict=name,
        status=status,
        faults=verdict.faults,
        summary=finding.summary,
        reason=" ".join(filter(None, [finding.reason, why_no_zone, finding.action])),
        action=finding.action,
        probabilities=without_healthy(verdict.probabilities)
        if overruled
        else verdict.probabilities,
        measured_rpm=verdict.measured_rpm and round(verdict.measured_rpm, 1),
        order=round(finding.family.order, 3) if finding.family else None,
        strength_db=impacts.strength_db,
        impact_level=impacts.level,
        floor_rise_db=round(rise.floor_db, 1) if rise else None,
        lines_rise_db=round(max(rise.lines_db.values()), 1) if rise else None,
        baseline_faults=baseline_faults,
        velocity_mm_s=velocity_mm_s,
        zone=zone,
        clipped=is_clipped(recording.signal),
        band=impacts.band,
        as_baseline=Baseline.of(verdict),
    )
