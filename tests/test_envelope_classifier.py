"""Fitting the classifier, and scoring it on rigs that it was not fitted on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from bearing_tf.datasets import make_machine
from bearing_tf.diagnosis.envelope.classifier import load_classifier
from bearing_tf.experiments import envelope_fitting, envelope_scores, judge_cases


def test_our_trees_give_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(500, 3)), columns=["a", "b", "c"])
    model = HistGradientBoostingClassifier(max_iter=20).fit(rows, rows.a * rows.b > rows.c)
    ours = envelope_fitting.as_trees(model).probability(rows[["c", "a", "b"]])
    np.testing.assert_allclose(ours, model.predict_proba(rows)[:, 1])


def test_thresholds_are_set_by_the_worst_rig():
    easy = {"rig": "easy", "fault": "inner", "inner": 0.9, "outer": 0, "ball": 0, "healthy": 0}
    hard = easy | {"rig": "hard"}
    wrong = [hard | {"inner": 0, "outer": 0.705}, hard | {"inner": 0, "healthy": 0.595}]
    held_out = pd.DataFrame([easy] * 1000 + [hard] * 20 + wrong)
    assert envelope_fitting.choose_thresholds(held_out) == (0.71, 0.6)


def test_no_fold_is_fitted_on_the_rig_that_it_scores(monkeypatch, tmp_path):
    monkeypatch.setattr(envelope_scores, "_FRESH_MACHINES", range(0))
    monkeypatch.setitem(judge_cases.EXCERPTS, "healthy", 5)
    rigs = {
        rig: [make_machine(fault, 900 + at) for fault in ("healthy", "outer")]
        for at, rig in enumerate("abc")
    }
    fitted_on, scored, classifier = [], [], load_classifier()
    monkeypatch.setattr(
        envelope_fitting,
        "fit_trees",
        lambda cases, seed: (
            fitted_on.append("".join(sorted(set(cases.rig) & set(rigs)))) or classifier
        ),
    )
    monkeypatch.setattr(
        envelope_fitting,
        "choose_thresholds",
        lambda rows: scored.append(set(rows.rig)) or (0.5, 0.5),
    )
    data = rigs, judge_cases.simulated_cases(23), envelope_scores.scored_cases(rigs)
    table = pd.DataFrame(envelope_scores.leave_rigs_out(data))
    assert fitted_on == ["c", "b", "bc", "c", "a", "ac", "b", "a", "ab"]
    assert scored == [set("bc"), set("ac"), set("ab")]
    assert set(table.groupby(["method", "rig"])["count"].sum()) == {2 * 6}


@pytest.mark.slow
def test_a_fitted_classifier_learns_and_is_saved_whole(tmp_path):
    cases = judge_cases.simulated_cases(300)
    classifier = replace(envelope_fitting.fit_trees(cases[:230]), thresholds=(0.6, 0.7))
    classifier.save(tmp_path / "classifier.npz")
    loaded = load_classifier(tmp_path / "classifier.npz")
    unseen = envelope_fitting.with_probabilities(cases[230:], loaded)
    pd.testing.assert_frame_equal(
        unseen, envelope_fitting.with_probabilities(cases[230:], classifier)
    )
    assert loaded.thresholds == pytest.approx((0.6, 0.7))
    assert np.mean(loaded.decide(unseen) == unseen.answer) > 0.55
