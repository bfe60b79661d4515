"""Fitting the judge, and scoring it on rigs that it has not heard."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from bearing_tf.datasets import make_machine
from bearing_tf.diagnosis.envelope.judge import load_judge
from bearing_tf.experiments import judge_cases, judge_fitting, judge_scores


def test_our_trees_give_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(500, 3)), columns=["a", "b", "c"])
    model = HistGradientBoostingClassifier(max_iter=20).fit(rows, rows.a * rows.b > rows.c)
    ours = judge_fitting.as_trees(model).probability(rows[["c", "a", "b"]])
    np.testing.assert_allclose(ours, model.predict_proba(rows)[:, 1])


def test_thresholds_are_set_by_the_worst_rig():
    easy = {"rig": "easy", "fault": "inner", "inner": 0.9, "outer": 0, "ball": 0, "healthy": 0}
    hard = easy | {"rig": "hard"}
    wrong = [hard | {"inner": 0, "outer": 0.705}, hard | {"inner": 0, "healthy": 0.595}]
    unheard = pd.DataFrame([easy] * 1000 + [hard] * 20 + wrong)
    assert judge_fitting.choose_thresholds(unheard) == (0.71, 0.6)


def test_no_fold_is_fitted_on_the_rig_that_it_scores(monkeypatch, tmp_path):
    monkeypatch.setattr(judge_scores, "_FRESH_MACHINES", range(0))
    monkeypatch.setitem(judge_cases.EXCERPTS, "healthy", 5)
    rigs = {
        rig: [make_machine(fault, 900 + at) for fault in ("healthy", "outer")]
        for at, rig in enumerate("abc")
    }
    fitted_on, scored, judge = [], [], load_judge()
    monkeypatch.setattr(
        judge_fitting,
        "fit_trees",
        lambda cases, seed: fitted_on.append("".join(sorted(set(cases.rig) & set(rigs)))) or judge,
    )
    monkeypatch.setattr(
        judge_fitting, "choose_thresholds", lambda rows: scored.append(set(rows.rig)) or (0.5, 0.5)
    )
    data = rigs, judge_cases.simulated_cases(46), judge_scores.scored_cases(rigs)
    table = pd.DataFrame(judge_scores.leave_rigs_out(data))
    assert fitted_on == ["c", "b", "bc", "c", "a", "ac", "b", "a", "ab"]
    assert scored == [set("bc"), set("ac"), set("ab")]
    assert set(table.groupby(["method", "rig"])["count"].sum()) == {2 * 6}


def test_a_fitted_judge_learns_and_is_saved_whole(tmp_path):
    cases = judge_cases.simulated_cases(300)
    judge = replace(judge_fitting.fit_trees(cases[:230]), thresholds=(0.6, 0.7))
    judge.save(tmp_path / "judge.npz")
    loaded = load_judge(tmp_path / "judge.npz")
    unseen = judge_fitting.with_probabilities(cases[230:], loaded)
    pd.testing.assert_frame_equal(unseen, judge_fitting.with_probabilities(cases[230:], judge))
    assert loaded.thresholds == pytest.approx((0.6, 0.7))
    assert np.mean(loaded.decide(unseen) == unseen.answer) > 0.55
