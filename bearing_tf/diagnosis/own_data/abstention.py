"""When a classifier may answer. A softmax always names a class, even on a machine that is new to it.

So a model keeps a short description of each recording that it learned from, and `classify` answers
`unsure` for a recording that none of them supports.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import multimode
from typing import Any, NamedTuple

import keras
import numpy as np
import scipy.fft

from bearing_tf.copying import copy_layer
from bearing_tf.diagnosis.classifier import KIND, classes_of, cut_of, predict_proba
from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.diagnosis.splits import cut_windows
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.metadata import Metadata, metadata_layer, metadata_of
from bearing_tf.signals import Recording, band_levels

BAND_HZ, TOP_HZ = 125, 4000
# On CWRU, a change of load moves a profile by up to 0.52, and another sensor by 0.58 or more.
SIMILAR = 0.6
_BLOCK = 20_000_000  # samples classified at a time, to bound the memory


class Reference(NamedTuple):
    """What a model keeps of one training recording.

    Attributes:
        label: Its class; `None` if it was learned from without one.
        profile: From `profile_of`.
        verdict: What `diagnose` says of it, for a model that reads envelopes by shaft angle.
    """

    label: str | None
    profile: tuple[float, ...]
    verdict: str | None = None


def with_abstention(
    model: keras.Model,
    recordings: Sequence[Recording],
    label: Callable[[Recording], str] | None = lambda recording: recording.label,
) -> keras.Model:
    """A copy of a classifier that keeps a description of these recordings, for `classify`.

    `train_on` does this for you. The descriptions that the model holds already are kept.

    Args:
        model: A trained classifier.
        recordings: Those that it was trained, fine-tuned or adapted on.
        label: Gives a recording's class, as for `cut_windows`. `None` if they were unlabelled.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import classify, cut_windows, train_classifier, with_abstention
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> classify(with_abstention(classifier, recordings), recordings[1])["label"]
        'inner'
    """
    added = [_describe(model, each, label(each) if label else None) for each in recordings]
    if unknown := {each.label for each in added} - {None, *classes_of(model)}:
        raise ValueError(
            f"The model has no class {unknown.pop()!r}; give the `label` that its windows were cut with."
        )
    references = dict.fromkeys([*references_of(model), *added])
    rows = [[each.label, list(each.profile), each.verdict] for each in references]
    metadata = Metadata(metadata_of(model, KIND) | {"known": rows})
    return copy_layer(model, {id(metadata_layer(model)): metadata})


def classify(model: keras.Model, recording: Recording) -> dict[str, Any]:
    """Label a recording with one of the model's classes, or `unsure`.

    A model of spectra answers only for a recording whose spectrum resembles one that it learned
    from. A model of envelopes also answers for other machines, where `diagnose` bears its answer out.

    Args:
        model: From `train_on` or `with_abstention`. Any other classifier keeps nothing of its
            training recordings, and so answers only where `diagnose` names the same fault.
        recording: With a speed and a geometry, if the model reads envelopes.

    Returns:
        The `label`; `agreement`, the share of the windows that the network gives that class, or its
        likeliest for an `unsure`; and the `reason` for an `unsure`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import classify, train_on
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> classify(train_on(recordings)[0], recordings[1])["label"]
        'inner'
    """
    classes, references = np.array(classes_of(model)), references_of(model)
    signals = np.array_split(recording.signal, len(recording.signal) // _BLOCK + 1)
    parts = [replace(recording, signal=signal) for signal in signals]
    probabilities = np.concatenate(
        [predict_proba(model, cut_windows([part], cut=cut_of(model))) for part in parts]
    )
    likeliest = str(classes[probabilities.mean(axis=0).argmax()])
    if references:
        label, reason = _by_references(likeliest, [_describe(model, p) for p in parts], references)
    else:
        label, reason = _without_references(likeliest, model, recording)
    agreement = np.mean(classes[probabilities.argmax(axis=1)] == (label or likeliest))
    return {"label": label or "unsure", "agreement": round(float(agreement), 3), "reason": reason}


def references_of(model: keras.Model) -> list[Reference]:
    """What the model keeps of the recordings that it learned from."""
    rows = metadata_of(model, KIND).get("known", [])
    return [Reference(label, tuple(profile), verdict) for label, profile, verdict in rows]


def profile_of(recording: Recording) -> tuple[float, ...]:
    """The level in decibels of each 125 Hz up to 4 kHz, or up to a third of the sample rate."""
    rate_hz = recording.sample_rate_hz
    length = min(2 * scipy.fft.next_fast_len(round(rate_hz / 24)), len(recording.signal) // 2 * 2)
    pieces = recording.signal[: len(recording.signal) // length * length].reshape(-1, length, 1)
    power = np.exp(band_levels(pieces[:: len(pieces) // 200 + 1], length // 2)).mean(axis=(0, 2))
    edges_hz = np.arange(BAND_HZ, min(TOP_HZ, rate_hz / 3) + 1, BAND_HZ)
    below = np.interp(
        edges_hz, np.arange(1.5, len(power) + 1) * rate_hz / length, np.cumsum(power, dtype=float)
    )
    levels = 10 * np.log10(np.diff(below) + 1e-12 * below[-1])
    return tuple((levels - levels.mean()).round(1).tolist())


def distance(first: Sequence[float], second: Sequence[float]) -> float:
    """The RMS difference of two profiles, over how much they vary. Gain does not count."""
    shared = min(len(first), len(second))
    a, b = np.array(first[:shared]), np.array(second[:shared])
    return float(np.std(a - b) / np.sqrt(1 + a.std() * b.std()))


def _describe(model: keras.Model, recording: Recording, label: str | None = None) -> Reference:
    verdict = diagnose(recording).verdict if isinstance(cut_of(model), TurnCut) else None
    return Reference(label, profile_of(recording), verdict)


def _by_references(
    likeliest: str, parts: Sequence[Reference], references: Sequence[Reference]
) -> tuple[str | None, str | None]:
    """The class that every part of a recording supports; or `None`, and the reason."""
    answers = {_supported(likeliest, part, references): part for part in parts}
    if len(answers) == 1 and None not in answers:
        return next(iter(answers)), None
    if None not in answers:
        return None, f"Parts of the recording differ: they fit {' and '.join(map(str, answers))}."
    if not (verdict := answers[None].verdict):
        return (
            None,
            "It is unlike every training recording: another machine, sensor, speed or fault.",
        )
    said = sorted({str(each.verdict) for each in references if each.label == likeliest})
    if said == [verdict]:
        return None, (
            f"The network suggests {likeliest}, but `diagnose` is unsure, and the spectrum is unlike "
            "that of every training recording of this class."
        )
    reason = f"The network suggests {likeliest}, but `diagnose` says {verdict}."
    if said:
        reason += f" Of the training recordings of that class, it said {' or '.join(said)}."
    return None, reason


def _without_references(
    likeliest: str, model: keras.Model, recording: Recording
) -> tuple[str | None, str | None]:
    layer = metadata_layer(model)
    if layer and layer.format_version == 1:  # such a model was stored to answer always
        return likeliest, None
    if TurnCut().suits(recording) and diagnose(recording).verdict == likeliest.partition(" ")[0]:
        return likeliest, None
    return None, (
        f"The network suggests {likeliest}, but `diagnose` does not confirm it, and the model keeps "
        "no training recordings to compare with. Add them with `with_abstention`."
    )


def _supported(likeliest: str, observed: Reference, references: Sequence[Reference]) -> str | None:
    """The class to answer, given the network's choice; `None` if no reference supports one."""
    ranked = sorted(references, key=lambda each: distance(observed.profile, each.profile))
    similar = [each for each in ranked if distance(observed.profile, each.profile) <= SIMILAR]
    if not observed.verdict:
        return likeliest if similar else None
    verdicts = [each.verdict for each in references if each.label == likeliest]
    if observed.verdict in multimode(each for each in verdicts if each != "unsure"):
        return likeliest
    # An envelope drops the spectrum's shape, which tells known bearings apart where they have no
    # periodic impacts. A similar reference's class may replace the network's answer, but only if
    # that class is known not to be the healthy one.
    healthy = {each.label for each in references if each.verdict == "healthy"}
    for each in similar:
        label, in_doubt = each.label or likeliest, observed.verdict == "unsure"
        if label != likeliest and (label in healthy or (in_doubt and not healthy)):
            continue
        if each.verdict == observed.verdict or (in_doubt and each.label == likeliest):
            return label
    return None
