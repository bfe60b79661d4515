import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score

from bearing_tf.datasets import Rig, make_recording
from bearing_tf.diagnosis.adaptation import adapt, domain_distance, reestimate_statistics
from bearing_tf.diagnosis.classifier import KIND, Settings, classes_of, evaluate, predict_proba
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.own_data import classify, sklearn_classifier, train_on, with_abstention
from bearing_tf.diagnosis.own_data.abstention import Reference, _supported
from bearing_tf.diagnosis.splits import Cut, cut_windows, split_in_time
from bearing_tf.diagnosis.training import fine_tune, train_classifier
from bearing_tf.layers import coral
from bearing_tf.layers.facts import load_model, save_model
from bearing_tf.signals import BEARINGS, FAULTS
from bearing_tf.signals.copies import find_copies

TF32 = 5e-3  # a GPU multiplies with 11 bits
PITCH_HZ = {"healthy": 1000, "inner": 1800, "outer": 2800}


def recording(fault, seed=0, shift_hz=0, rate_hz=12_000, **facts):
    noise_g = 0.3 * np.sqrt(rate_hz / 12_000)
    rig = Rig(
        resonance_hz=PITCH_HZ[fault] + shift_hz,
        damping=0.05,
        noise_g=noise_g,
        sample_rate_hz=rate_hz,
    )
    made = make_recording(fault, rig=rig, duration_s=3, seed=seed + PITCH_HZ[fault])
    return replace(made, name=f"{fault} {seed}", **facts)


RECORDINGS = [recording(fault) for fault in PITCH_HZ]
SOURCE = split_in_time(RECORDINGS)
TARGET = split_in_time([recording(fault, 1, shift_hz=800) for fault in PITCH_HZ])


@pytest.fixture(scope="module")
def model():
    return with_abstention(train_classifier(SOURCE[0]), RECORDINGS)


def changed(old, new):
    pairs = zip(old.weights, new.weights, strict=True)
    return {a.path.split("/")[-2] + "/" + a.name for a, b in pairs if not np.array_equal(a, b)}


def test_it_learns_and_a_saved_copy_knows_all_it_needs(model, tmp_path):
    assert evaluate(model, SOURCE[2])["accuracy"] > 0.98
    save_model(model, tmp_path / "model.keras")
    loaded = load_model(tmp_path / "model.keras", KIND)
    assert classes_of(loaded) == list(PITCH_HZ)
    np.testing.assert_allclose(
        predict_proba(loaded, SOURCE[2]), predict_proba(model, SOURCE[2]), atol=TF32
    )


def test_a_seed_gives_the_same_model(model):
    """To within a GPU's rounding, which differs from run to run."""
    first, again, other = (
        each.get_layer("recurrent").get_weights()[0]
        for each in (model, train_classifier(SOURCE[0]), train_classifier(SOURCE[0], seed=1))
    )
    assert np.abs(first - again).mean() < 0.1 * np.abs(first - other).mean()


RECURRENT = {f"recurrent/{name}" for name in ("kernel", "recurrent_kernel", "beta", "gamma")}
SOFTMAX = {"softmax/kernel", "softmax/bias"}
STATISTICS = {"recurrent/moving_mean", "recurrent/moving_variance"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, RECURRENT | SOFTMAX),
        ({"frozen": ["recurrent"]}, SOFTMAX),
        ({"frozen": ["softmax"], "update_statistics": True}, RECURRENT | STATISTICS),
    ],
)
def test_what_fine_tuning_changes(model, options, expected):
    before, few = model.get_weights(), TARGET[0].few(5)
    tuned = fine_tune(model, few, **options)
    assert changed(model, tuned) == expected
    assert all(map(np.array_equal, before, model.get_weights(), strict=True))
    assert model.get_layer("recurrent").trainable
    assert evaluate(tuned, few)["loss"] < evaluate(model, few)["loss"]


def test_new_statistics_change_nothing_else(model):
    assert changed(model, reestimate_statistics(model, TARGET[0])) == STATISTICS


def test_adaptation_helps_without_reading_target_labels(model):
    unlabelled = replace(TARGET[0], origin=TARGET[0].origin.assign(label="unknown"))
    # The model takes one fault for the other, which looks just like a target with only one fault.
    careful = adapt(model, SOURCE[0], unlabelled)
    assert evaluate(careful, TARGET[2])["accuracy"] > evaluate(model, TARGET[2])["accuracy"] - 0.02
    adapted = adapt(model, SOURCE[0], unlabelled, match_classes=False)
    assert evaluate(adapted, TARGET[2])["accuracy"] > max(
        0.95, evaluate(model, TARGET[2])["accuracy"]
    )
    assert domain_distance(model, SOURCE[0], TARGET[0]) > 5 * domain_distance(model, *SOURCE[::2])


def test_coral_matches_numpy(multiplying):
    source, target = np.random.default_rng(0).normal(size=(2, 20, 4)).astype("float32")
    difference = np.cov(source.T, bias=True) - np.cov(target.T, bias=True)
    assert float(coral(source, target)) == pytest.approx(np.sum(difference**2) / 4, 2e-3)


@pytest.mark.parametrize("name", ["gru", "bi-lstm"])
def test_the_other_recurrent_models_train_and_fine_tune(name):
    tuned = fine_tune(train_classifier(SOURCE[0], Settings(name, epochs=3)), SOURCE[0].few(2))
    assert evaluate(tuned, SOURCE[2])["accuracy"] > 0.9


def test_the_envelope_front_end_measures_modulation_depth():
    outer = recording("outer")
    times_s = np.arange(12_000) / 12_000
    amplitude = 1 + 0.4 * np.cos(2 * np.pi * outer.fault_frequencies_hz["outer"] * times_s)
    windows = cut_windows([replace(outer, signal=amplitude * np.sin(2 * np.pi * 3000 * times_s))])
    expected = np.zeros((3, 3))
    expected[0, 0] = 0.4
    np.testing.assert_allclose(to_frames(windows, "envelope").mean(axis=0), expected, atol=0.03)


def test_another_sample_rate_is_resampled_or_refused(model):
    assert classify(model, recording("inner", 5, rate_hz=25_600))["label"] == "inner"
    with pytest.raises(ValueError, match="record at 10000 Hz or more"):
        classify(model, recording("inner", rate_hz=8000))
    with pytest.raises(ValueError, match="needs windows"):
        predict_proba(model, cut_windows([recording("inner")], cut=Cut(length=1024)))


def test_a_score_by_bearing_exposes_labels_that_mean_nothing():
    """Each bearing resembles one of the other class, so only a leak could score well."""
    faults = {"a1": "inner", "a2": "outer", "b1": "outer", "b2": "inner"}
    recordings = [
        replace(recording(fault, 2 * at + copy, bearing=bearing), fault=bearing[0])
        for at, (bearing, fault) in enumerate(faults.items())
        for copy in range(2)
    ]
    _, scores = train_on(recordings)
    assert list(scores.held_out_by) == ["bearing"] * 2
    assert scores.accuracy.max() < 0.2


def test_a_copy_with_another_label_is_refused():
    with pytest.raises(ValueError, match="same signal"):
        train_on([recording("inner"), replace(recording("inner"), name="copy", fault="outer")])


@given(start=st.integers(0, 20_000), gain=st.floats(300, 1e5), sign=st.sampled_from([-1, 1]))
def test_trimmed_and_scaled_copies_are_found(start, gain, sign):
    first, second, third = (recording("outer", seed).signal for seed in range(3))
    counts = np.rint(sign * gain * second[start : start + 9000] + 2048).astype(np.int32)
    tone = 100 * np.sin(np.arange(36_000) * np.pi / 10)
    assert find_copies([first, second, tone + third, counts, tone + first[::-1]]) == [(1, 3)]


def test_a_copy_is_no_held_out_bearing_and_the_lack_of_a_score_is_explained():
    originals = [recording(fault, bearing=fault) for fault in ("inner", "outer")]
    copies = [
        replace(
            each,
            name=f"{each.name} again",
            bearing=f"{each.bearing} 2",
            signal=3 * each.signal[999:],
        )
        for each in originals
    ]
    _, scores = train_on(originals + copies)
    assert scores.accuracy.isna().tolist() == [True]
    assert "inner 0 and inner 0 again hold the same signal" in scores.note[0]
    assert "Not scored: inner, outer" in scores.note[0]


def on_another_rig(fault, dullness=0.97):
    rig = Rig(
        1200, orders=BEARINGS["6205"], resonance_hz=20_000, damping=0.05, sample_rate_hz=50_000
    )
    made = make_recording(fault, rig=rig, impact_g=6, duration_s=3)
    return replace(made, signal=scipy.signal.lfilter([1], [1, -dullness], made.signal))


def test_the_default_input_carries_over_to_another_rig(tmp_path):
    trained, _ = train_on([recording(fault) for fault in PITCH_HZ])
    save_model(trained, tmp_path / "model.keras")
    trained = load_model(tmp_path / "model.keras", KIND)
    # A sensor as dull as the second could have hidden a fault, so it cannot show health.
    for dullness, first in ((0.7, "healthy"), (0.97, "unsure")):
        labels = [classify(trained, on_another_rig(each, dullness))["label"] for each in PITCH_HZ]
        assert labels == [first, "inner", "outer"]
    noise = scipy.signal.lfilter([1], [1, -0.97], np.random.default_rng(0).normal(size=150_000))
    unlike = [
        on_another_rig("ball"),
        replace(on_another_rig("outer"), shaft_rpm=1350),
        replace(on_another_rig("outer"), signal=noise),
    ]
    assert {classify(trained, each)["label"] for each in unlike} == {"unsure"}


def test_a_model_of_spectra_is_unsure_of_another_rig_until_it_is_tuned(model):
    other = on_another_rig("outer")
    assert classify(model, other)["label"] == "unsure"
    assert "unlike" in classify(model, other)["reason"]
    tuned = with_abstention(fine_tune(model, cut_windows([other]), epochs=10), [other])
    assert classify(tuned, other)["label"] != "unsure"
    assert classify(tuned, recording("inner", 5))["label"] == "inner"


def test_a_model_without_references_answers_only_what_diagnose_confirms():
    bare = train_classifier(SOURCE[0], epochs=3)
    assert classify(bare, recording("inner", 5))["label"] == "inner"
    healthy_to_the_network = replace(recording("healthy", 5), shaft_rpm=None)
    answer = classify(bare, healthy_to_the_network)
    assert (answer["label"], answer["agreement"]) == ("unsure", 1)
    assert "with_abstention" in answer["reason"]
    with pytest.raises(ValueError, match="no class 'other'"):
        with_abstention(bare, RECORDINGS, lambda _: "other")


def test_windows_hold_only_samples_labels_groups_and_fault_frequencies():
    assert set(SOURCE[0].origin) == {"label", "recording", "bearing", "start", *FAULTS}


def test_cross_val_score_with_groups():
    windows = cut_windows([recording(fault, seed) for fault in PITCH_HZ for seed in (0, 1)], 30)
    rows = to_frames(windows).reshape(len(windows.samples), -1)
    estimator = sklearn_classifier(windows)
    groups = windows.origin.recording.str[-1]
    scores = cross_val_score(estimator, rows, windows.labels, groups=groups, cv=GroupKFold(2))
    assert scores.min() > 0.9
    assert clone(estimator).fit_kwargs["epochs"] == Settings.epochs


def test_fine_tune_on_new_classes_then_classify(model, command, tmp_path):
    save_model(model, tmp_path / "old.keras")
    for name, fault in (("good", "healthy"), ("worn", "outer")):
        (tmp_path / "lab" / name).mkdir(parents=True)
        for seed in range(2):
            np.save(tmp_path / "lab" / name / f"{seed}.npy", recording(fault, seed, 200).signal)
    new = ("--sample-rate", 12_000, "--json")
    saving = ("--start-from", tmp_path / "old.keras", "--output", tmp_path / "new.keras")
    status, out, _ = command("train", tmp_path / "lab", *saving, *new)
    assert status == 0
    assert all(min(row["accuracy"], row["plain_baseline"]) > 0.9 for row in json.loads(out))
    np.save(tmp_path / "unknown.npy", 1000 * recording("outer", 9, 200).signal + 50)
    _, out, _ = command(
        "classify", tmp_path / "unknown.npy", "--model", tmp_path / "new.keras", *new
    )
    assert json.loads(out)[0]["label"] == "worn"


def test_a_similar_spectrum_alone_never_overrules_the_network_with_health():
    profile = tuple(np.arange(20.0))
    known, observed = [Reference("healthy", profile, "unsure")], Reference(None, profile, "unsure")
    assert [_supported(each, observed, known) for each in ("inner", "healthy")] == [None, "healthy"]
    known.append(Reference("healthy", profile, "healthy"))
    assert _supported("inner", observed, known) is None
    assert _supported("inner", observed, [*known, Reference("ball", profile, "unsure")]) == "ball"
