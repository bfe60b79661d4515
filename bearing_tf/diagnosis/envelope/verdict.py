"""From recordings to the classifier's verdict on each, without regard to any baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bearing_tf.diagnosis.envelope import wording
from bearing_tf.diagnosis.envelope.classifier import EnvelopeClassifier
from bearing_tf.diagnosis.envelope.quality import lacking
from bearing_tf.diagnosis.envelope.wording import Finding
from bearing_tf.signals import FAULTS, Recording
from bearing_tf.signals.envelope import stretches
from bearing_tf.signals.evidence import Evidence, gather_together
from bearing_tf.signals.indicators import Indicators


@dataclass(frozen=True, eq=False)
class Verdict:
    """What one channel shows by itself.

    Attributes:
        name: `healthy`, `inner`, `outer`, `ball` or `unsure`.
        faults: Each fault that is named, the likeliest first.
        finding: The reason in words.
        probabilities: Of each verdict, as the mean over the stretches.
        part, evidence: The stretch that speaks most for the verdict, and what it shows.
        indicators: The mean over the stretches.
        measured_rpm: The median over the stretches in which the speed could be measured.
        good_signal: Whether a fault would have shown in every stretch.
        fault_in_part: Whether any one stretch names a fault.
    """

    name: str
    faults: tuple[str, ...]
    finding: Finding
    probabilities: dict[str, float]
    part: Recording
    evidence: Evidence
    indicators: Indicators
    measured_rpm: float | None
    good_signal: bool
    fault_in_part: bool


def weigh(channels: Sequence[Recording], classifier: EnvelopeClassifier) -> list[Verdict]:
    """A verdict for each of these channels, which share their length, rate, speed and geometry."""
    samples_per_revolution = len(channels[0].signal) / channels[0].turns
    tallies = [_Tally(classifier) for _ in channels]
    split = (stretches(each.signal, samples_per_revolution) for each in channels)
    for signals in zip(*split, strict=True):
        parts = [replace(each, signal=part) for each, part in zip(channels, signals, strict=True)]
        for tally, part, evidence in zip(tallies, parts, gather_together(parts), strict=True):
            tally.add(part, evidence)
    return [tally.verdict() for tally in tallies]


class _Tally:
    """Sums up one channel's stretches. It keeps the spectra of only the best one for each verdict."""

    def __init__(self, classifier: EnvelopeClassifier) -> None:
        self.classifier = classifier
        self.rows: list[dict[str, float]] = []
        self.indicators: list[Indicators] = []
        self.speeds_rpm: list[float] = []
        self.best: dict[str, tuple[float, Recording, Evidence]] = {}
        self.good_signal, self.fault_in_part = True, False

    def add(self, part: Recording, evidence: Evidence) -> None:
        found = self.classifier.probabilities(evidence.features)
        row = {name: each.item() for name, each in found.items()}
        poor = lacking(part, evidence) is not None
        self.good_signal &= not poor
        self.fault_in_part |= bool(self._named(row))
        self.rows.append(row)
        self.indicators.append(evidence.indicators)
        self.speeds_rpm += [evidence.shaft_rpm] * evidence.speed.measured
        for name, merit in (row | {"unsure": poor - row["healthy"]}).items():
            if name not in self.best or merit > self.best[name][0]:
                self.best[name] = merit, part, evidence

    def verdict(self) -> Verdict:
        """One stretch that shows a fault, or that could not have, rules out `healthy`."""
        mean = {name: float(np.mean([row[name] for row in self.rows])) for name in self.rows[0]}
        if self.fault_in_part or not self.good_signal:
            mean = without_healthy(mean)
        name, faults = str(self.classifier.decide(mean)[0]), self._named(mean)
        likeliest = max(FAULTS, key=lambda fault: self.best[fault][0])
        only_in_part = self.fault_in_part and not faults
        _, part, evidence = self.best[likeliest if only_in_part else name]
        if faults:
            finding = wording.fault(faults, evidence)
        elif only_in_part:
            finding = wording.fault_in_part(likeliest, evidence)
        elif name == "healthy":
            finding = wording.healthy(evidence)
        else:
            finding = lacking(part, evidence) or wording.doubt(mean, evidence)
        return Verdict(
            name,
            faults,
            finding,
            mean,
            part,
            evidence,
            Indicators.mean(self.indicators),
            float(np.median(self.speeds_rpm)) if self.speeds_rpm else None,
            self.good_signal,
            self.fault_in_part,
        )

    def _named(self, probabilities: dict[str, float]) -> tuple[str, ...]:
        """Once one fault raises an alert, a second costs little, and need only be likelier than not."""
        first, *others = sorted(FAULTS, key=lambda each: -probabilities[each])
        if probabilities[first] < self.classifier.thresholds.fault:
            return ()
        return first, *(each for each in others if probabilities[each] > 0.5)


def without_healthy(probabilities: dict[str, float]) -> dict[str, float]:
    """The probabilities once something other than the classifier has ruled out `healthy`."""
    return probabilities | {
        "healthy": 0.0,
        "unsure": probabilities["unsure"] + probabilities["healthy"],
    }
