"""Fitting the classifier, and scoring it on rigs that it was not fitted on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from bearing_tf.datasets import make_recording
from bearing_tf.diagnosis.envelope.classifier import Thresholds, load_classifier
from bearing_tf.experiments import baseline_pairs, envelope_fitting, envelope_scores, judge_cases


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


def test_the_thresholds_of_a_rise_are_set_by_the_rig_that_needs_the_highest():
    def rows(rig, fault, floor_db, lines_db):
        return pd.DataFrame(
            {"rig": rig, "fault": fault, "floor_db": floor_db, "lines_db": lines_db}
        )

    steps = np.linspace(0, 1, 101)
    rises = [rows("a", "healthy", 2 * steps, 4 * steps), rows("a", "inner", 30 * steps, 20 * steps)]
    rises += [rows("b", "healthy", 4 * steps, np.nan), rows("b", "worn", 10 * steps, np.nan)]
    assert envelope_fitting.choose_rises(pd.concat(rises)) == {
        "floor_scatter_db": 3.6,
        "lines_scatter_db": 3.6,
        "floor_clear_db": 15,
        "lines_clear_db": 6.8,
    }


def test_no_fold_is_fitted_on_the_rig_that_it_scores(monkeypatch, tmp_path):
    monkeypatch.setattr(envelope_scores, "_FRESH_MACHINES", range(0))
    monkeypatch.setitem(judge_cases.EXCERPTS, "healthy", 5)
    rigs = {
        rig: [make_recording(fault, duration_s=2, seed=at) for fault in ("healthy", "outer")]
        for at, rig in enumerate("abc")
    }
    fitted_on, scored, compared, classifier = [], [], [], load_classifier()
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
    monkeypatch.setattr(baseline_pairs, "EXCERPTS", 1)
    monkeypatch.setattr(
        envelope_fitting, "choose_rises", lambda rows: compared.append(set(rows.rig)) or {}
    )
    lives = pd.DataFrame({"rig": ["lives"], "fault": "healthy", "floor_db": 1.0})
    simulated = judge_cases.simulated_cases(25)
    data = envelope_scores.Material(rigs, simulated, lives, envelope_scores.scored_cases(rigs))
    table = pd.DataFrame(envelope_scores.leave_rigs_out(data))
    assert fitted_on == ["c", "b", "bc", "c", "a", "ac", "b", "a", "ab"]
    assert scored == [set("bc"), set("ac"), set("ab")]
    assert compared == [rigs | {"lives"} for rigs in scored]
    alone = table[table.condition != "with a baseline"]
    assert set(alone.groupby(["method", "rig"])["count"].sum()) == {2 * 7}


@pytest.mark.slow
def test_a_fitted_classifier_learns_and_is_saved_whole(tmp_path):
    cases = judge_cases.simulated_cases(300)
    classifier = replace(envelope_fitting.fit_trees(cases[:230]), thresholds=Thresholds(0.6, 0.7))
    classifier.save(tmp_path / "classifier.npz")
    loaded = load_classifier(tmp_path / "classifier.npz")
    unseen = envelope_fitting.with_probabilities(cases[230:], loaded)
    pd.testing.assert_frame_equal(
        unseen, envelope_fitting.with_probabilities(cases[230:], classifier)
    )
    assert loaded.thresholds == Thresholds(0.6, 0.7)
    assert np.mean(loaded.decide(unseen) == unseen.fault) > 0.4
