"""From a recording to a verdict and its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bearing_tf.diagnosis.envelope import wording
from bearing_tf.diagnosis.envelope.classifier import EnvelopeClassifier, load_classifier
from bearing_tf.diagnosis.envelope.quality import lacking
from bearing_tf.signals import FAULTS, Recording, is_clipped
from bearing_tf.signals.envelope import LINES_PER_ORDER, stretches
from bearing_tf.signals.evidence import (
    HARMONICS,
    SLIP,
    SPEED_ERROR,
    Evidence,
    Family,
    check_analysable,
    gather,
)


class Band(NamedTuple):
    """One band, and the modulation depth of its squared envelope at each frequency."""

    band_hz: tuple[float, float]
    hertz: np.ndarray
    depth: np.ndarray


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A verdict and its evidence.

    Attributes:
        verdict: `healthy`, `inner`, `outer`, `ball` or `unsure`.
        reason: What was found, and what to do next, in plain words.
        action: The last part of `reason`: what to do next.
        probabilities: Of each of the five verdicts. They sum to 1.
        order: Of the named fault's impacts, or else of the strongest, in multiples of the stated speed;
            `None` if there are none.
        fitting_rpm: A speed at which the impacts would fit a fault, if the stated one does not.
        strength_db: How far their harmonics stand above the noise, on average.
        impact_level: The RMS of the vibration that they modulate, in the signal's unit.
        clipped: Whether the sensor reached its limit.
        band: The band that shows them best.
    """

    verdict: str
    reason: str
    action: str
    probabilities: dict[str, float]
    order: float | None
    fitting_rpm: float | None
    strength_db: float
    impact_level: float
    clipped: bool
    band: Band = field(repr=False)

    @property
    def probability(self) -> float | None:
        """That the verdict is right; `None` for `unsure`."""
        return None if self.verdict == "unsure" else self.probabilities[self.verdict]


def diagnose(recording: Recording, classifier: EnvelopeClassifier | None = None) -> Diagnosis:
    """Diagnose one channel. In doubt, the answer is `unsure`.

    Args:
        recording: Acceleration in any unit, with a `shaft_rpm`. Without `orders` no fault can be
            named, and the reason describes any impacts instead.
        classifier: By default, the one that ships with the package.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import diagnose
        >>> recording = make_recording("outer", duration_s=2)
        >>> diagnose(recording).verdict
        'outer'
    """
    check_analysable(recording)
    classifier = classifier or load_classifier()
    verdict, probabilities, part, evidence = _weigh(recording, classifier)
    missing, fitting = lacking(part, evidence), None
    family = evidence.faults.get(verdict, evidence.strongest)
    here = _verdict_on(evidence, classifier) if verdict == "unsure" else verdict
    if here == "unsure" and recording.orders:
        fitting = _other_speed(part, evidence, classifier)
    if verdict in FAULTS:
        finding = wording.fault(verdict, part, evidence)
    elif verdict == "healthy":
        finding = wording.healthy(part, evidence)
    elif here in FAULTS:
        finding = wording.passing(here, part, evidence)
    elif fitting:
        family = evidence.unexplained
        finding = wording.other_speed(*fitting, part, evidence)
    else:
        finding = missing or wording.doubt(probabilities, part, evidence)

    analysis = evidence.analysis
    lines = np.rint(family.order * HARMONICS * LINES_PER_ORDER).astype(int)
    lines = lines[lines < len(analysis.orders)]
    power = analysis.power[:, lines]
    row = int(np.sum(power - analysis.threshold * analysis.floor[:, lines], axis=1).argmax())
    low, high = analysis.bands_hz[row]
    hertz = analysis.orders * (recording.shaft_rpm or 0) / 60
    modulated = np.sqrt(power[-1]).mean() / 2 * (1 - analysis.tonal_share)
    return Diagnosis(
        verdict,
        reason=" ".join(finding),
        action=finding.action,
        probabilities=probabilities,
        order=round(family.order, 3) if family.harmonics or verdict in FAULTS else None,
        fitting_rpm=round(fitting[1]) if fitting else None,
        strength_db=round(
            float(np.mean(10 * np.log10(power[row] / analysis.floor[row, lines]))), 1
        ),
        impact_level=float(part.signal.std(dtype=float) * np.sqrt(modulated)),
        clipped=is_clipped(recording.signal),
        band=Band((low, high), hertz, np.sqrt(analysis.power[row])),
    )


def diagnose_channels(channels: Sequence[Recording]) -> list[Diagnosis]:
    """Diagnose each channel of one machine. Where several show one fault, say where it is strongest.

    The channels must share one unit, and each should have its `channel` name.

    Args:
        channels: Recorded together, in one unit.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import diagnose_channels
        >>> recording = make_recording("outer", duration_s=2)
        >>> [each.verdict for each in diagnose_channels([recording])]
        ['outer']
    """
    found = [diagnose(each) for each in channels]
    for fault in FAULTS:
        showing = [at for at, each in enumerate(found) if each.verdict == fault]
        if len(showing) < 2:
            continue
        strongest = max(showing, key=lambda at: found[at].impact_level)
        for at in showing:
            ratio = found[strongest].impact_level / found[at].impact_level
            where = wording.strongest(
                channels[strongest].channel or str(strongest), ratio, at == strongest
            )
            action = where.action or found[at].action
            reason = found[at].reason.replace(found[at].action, f"{where.reason} {action}")
            found[at] = replace(found[at], reason=reason, action=action)
    return found


def _weigh(
    recording: Recording, classifier: EnvelopeClassifier
) -> tuple[str, dict[str, float], Recording, Evidence]:
    """The verdict on the mean over stretches, and the stretch that speaks most for it.

    One stretch that shows a fault, or that could not have, rules out `healthy`.
    """
    assert recording.shaft_rpm
    rows = []
    best: dict[str, tuple[np.ndarray, Recording, Evidence]] = {}
    vetoed = False
    for signal in stretches(recording.signal, recording.sample_rate_hz * 60 / recording.shaft_rpm):
        part = replace(recording, signal=signal)
        evidence = gather(part)
        row = classifier.probabilities(evidence.features)
        blind = lacking(part, evidence) is not None
        vetoed |= blind or classifier.decide(row)[0] in FAULTS
        rows.append(row)
        merits = row | {"unsure": blind - row["healthy"]}
        for name, merit in merits.items():
            if name not in best or merit > best[name][0]:
                best[name] = merit, part, evidence
    mean = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    if vetoed:
        mean |= {"healthy": 0.0, "unsure": mean["unsure"] + mean["healthy"]}
    verdict = str(classifier.decide(mean)[0])
    return verdict, mean, *best[verdict][1:]


def _verdict_on(evidence: Evidence, classifier: EnvelopeClassifier) -> str:
    return str(classifier.decide(classifier.probabilities(evidence.features))[0])


def _other_speed(
    recording: Recording, evidence: Evidence, classifier: EnvelopeClassifier
) -> tuple[str, float] | None:
    """A fault and a speed at which the classifier would name the unexplained family as that fault."""
    assert recording.orders and recording.shaft_rpm
    family: Family = evidence.unexplained
    if family.harmonics < 2:
        return None
    ratios = {fault: family.order / recording.orders.impacts_per_turn(fault) for fault in FAULTS}
    for fault in sorted(ratios, key=lambda each: abs(np.log(ratios[each] / evidence.speed)))[:2]:
        if SPEED_ERROR + SLIP / 2 < abs(np.log(ratios[fault])) < np.log(2.2):
            rpm = ratios[fault] * recording.shaft_rpm
            again = gather(replace(recording, shaft_rpm=rpm))
            # Where the shaft can be detected, it must be at that speed.
            agrees = again.speed_agrees and again.shaft_detected >= evidence.shaft_detected
            if agrees and _verdict_on(again, classifier) == fault:
                return fault, rpm
    return None
