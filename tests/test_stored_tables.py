"""Today's code still gives rows of each stored table. `--simulated` leaves these out.

The margins are for another processor's rounding, which moves a result about as a seed does.
"""

import os
from functools import cache

import pandas as pd
import pytest

from bearing_tf.datasets import load_cwru
from bearing_tf.experiments import (
    challenge,
    diagnosis,
    judge_cases,
    judge_scores,
    leakage,
    load_pairs,
    monitoring,
    rig_transfer,
    rul,
    rul_tuning,
)
from bearing_tf.experiments.tables import TABLES
from bearing_tf.layers import MMD
from bearing_tf.results import load_results

pytestmark = pytest.mark.skipif(os.environ["BEARING_TF_SIMULATED"] == "1", reason="needs real data")
domains, lives, rigs = map(
    cache, (diagnosis.load_domains, monitoring.load_lives, judge_cases.load_rigs)
)


@pytest.fixture(autouse=True)
def own_folders():
    """These tests do use the user's data."""


def compared(*methods):
    return rul.compare(rul.load_cases(["2_1"]), methods, [0])


def left_out_rigs():
    data = rigs(), judge_cases.simulated_cases(), judge_scores.scored_cases(rigs())
    return judge_scores.leave_rigs_out(data, 0)


def between_rigs():
    windows = rig_transfer.cut_rigs(rigs())
    return rig_transfer.from_one_rig(windows, "CWRU", "envelope", losses={})


RAW = {"front_end": "raw", "shifts": False}
# For each table: how to make some rows, the columns that identify a row, its score, and the margin.
ROWS = {
    "onsets": (
        lambda: rul.benchmark_onsets([0]).query("role == 'source'"),
        "bearing",
        "onset_s",
        20,
    ),
    "rul": (lambda: compared("tr-cnn", "rank", "hi"), "bearing method", "mse_degradation", 0.004),
    "rul-paper-schedule": (
        lambda: compared("tr-cnn-raw"),
        "bearing method",
        "mse_degradation",
        0.01,
    ),
    "rul-tuning": (
        lambda: rul_tuning._tune_once(rul.load_cases(["2_6"]), "hi", 0),
        "bearing method settings",
        "mse_degradation",
        0.02,
    ),
    "diagnosis-tuning": (
        lambda: diagnosis.transfer(domains(), 0, 3, 3, 0, "validation", front_end="raw"),
        "method front_end learning_rate",
        "accuracy",
        0.04,
    ),
    "diagnosis-models": (
        lambda: diagnosis.transfer(domains(), front_end="raw"),
        "method front_end shots shifts",
        "accuracy",
        0.02,
    ),
    "diagnosis-lambdas": (
        lambda: diagnosis.transfer(domains(), lam=[0.05, 0.5], **RAW),
        "lambda_1 lambda_2",
        "small_weights",
        0.1,
    ),
    "diagnosis-curves": (
        lambda: diagnosis.learning_curve(domains(), model="lstm", **RAW)[-1:],
        "method epoch",
        "accuracy",
        0.05,
    ),
    "load-pairs": (
        lambda: load_pairs.from_one_load({hp: domains()[hp] for hp in (0, 3)}, 0, 0, {"mmd": MMD}),
        "source target method",
        "accuracy",
        0.04,
    ),
    "noise": (
        lambda: diagnosis.under_noise(load_cwru(loads_hp=[1, 2, 3]), -4),
        "method snr_db",
        "accuracy",
        0.005,
    ),
    "leakage": (
        lambda: leakage.climb(load_cwru(), "split in time"),
        "rung method",
        "accuracy",
        0.02,
    ),
    "monitor": (
        lambda: monitoring.hold_out(lives(), ["2_6"]),
        "bearing method",
        "mse_degradation",
        0.03,
    ),
    "monitor-cases": (
        lambda: monitoring.hold_out(lives(), ["2_1"], 0, rul.SOURCES),
        "bearing method",
        "mse_degradation",
        0.02,
    ),
    "challenge": (
        lambda: pd.DataFrame(challenge.answer(challenge.load_challenge())).query(
            "bearing != '1_3'"
        ),
        "bearing method",
        "score",
        0.05,
    ),
    "envelope": (
        lambda: pd.DataFrame(left_out_rigs()).query(
            "rig == 'MFPT' and method == 'judge' and condition == 'as recorded'"
        ),
        "rig method condition label verdict",
        "count",
        1,
    ),
    "rig-pairs": (between_rigs, "source target front_end method", "windows_right", 0.08),
}


@pytest.mark.parametrize("name", TABLES)
def test_todays_code_gives_the_stored_rows(name):
    make, keys, score, margin = ROWS[name]
    both = pd.DataFrame(make()).merge(load_results(name), on=[*keys.split(), "seed"])
    assert len(both)
    assert both[f"{score}_x"].tolist() == pytest.approx(both[f"{score}_y"].tolist(), abs=margin)
