"""Today's code still gives the stored tables.

Another processor's rounding moves a result about as another seed does. So a score must lie within
the range of the stored seeds, give or take a margin that is small beside the score itself.
"""

import os
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bearing_tf.datasets import load_cwru
from bearing_tf.experiments import (
    benchmark,
    challenge,
    diagnosis,
    envelope_scores,
    leakage,
    load_tasks,
    monitoring,
    rul,
    rul_tuning,
)
from bearing_tf.experiments.tables import RACES, RIGS, TABLES
from bearing_tf.results import load_results

needs_data = pytest.mark.skipif(os.environ["BEARING_TF_SIMULATED"] == "1", reason="needs real data")
domains, lives = map(cache, (diagnosis.load_domains, monitoring.load_lives))


@pytest.fixture(autouse=True)
def own_folders():
    """These tests do use the user's data."""


def compared(*methods):
    return rul.compare(rul.load_cases(["2_1"]), methods, [0])


def left_out_rigs():
    return envelope_scores.leave_rigs_out(envelope_scores.load_material(), 0)


def between_rigs():
    tasks = load_tasks(RIGS[:1], RIGS, "envelope", classes=RACES, notify=len)
    return benchmark(tasks, ["source-only"], [0]).assign(input="envelope")


def between_loads(**options):
    return benchmark(load_tasks(["cwru:0"], ["cwru:3"], notify=len, **options), ["dan"], [0])


def right_and_wrong(table):
    """The counts of `envelope`, with the verdict as a score. A row then cannot change its keys."""
    right = table.verdict == table.fault
    merit = table["count"] * (right.astype(int) - (~right & (table.verdict != "unsure")))
    keys = ["rig", "method", "condition", "seed"]
    return table.assign(right_minus_wrong=merit).groupby(keys).right_minus_wrong.sum().reset_index()


# For each table: the columns that identify a row, its score, and the margin as a share and an amount.
ERROR, ACCURACY = ("mse_degradation", 0.3, 0), ("accuracy", 0, 0.02)
CHECKS = {
    "onsets": ("bearing", "onset_s", 0, 20),
    "rul": ("bearing method", *ERROR),
    "rul-paper-schedule": ("bearing method", *ERROR),
    "rul-tuning": ("bearing method settings", *ERROR),
    "diagnosis-tuning": ("method front_end learning_rate", *ACCURACY),
    "diagnosis-models": ("method front_end shots shifts", *ACCURACY),
    "diagnosis-lambdas": ("lambda_1 lambda_2", "small_weights", 0.1, 0),
    "diagnosis-curves": ("method epoch", *ACCURACY),
    "load-pairs": ("source target method", *ACCURACY),
    "mostly-healthy": ("source target method", *ACCURACY),
    "noise": ("method snr_db", "accuracy", 0, 0.003),
    "leakage": ("split fold method", *ACCURACY),
    "monitor": ("bearing method", *ERROR),
    "monitor-cases": ("bearing method", *ERROR),
    "challenge": ("bearing method", "rul_s", 0.3, 0),
    "envelope": ("rig method condition", "right_minus_wrong", 0.05, 0),
    "rig-pairs": ("source target input method", "accuracy", 0, 0.03),
}


def disagreements(name, rows):
    """Those of the rows that are not in the stored table, or whose score is outside its range."""
    keys, score, share, amount = CHECKS[name]
    made, stored = pd.DataFrame(rows), load_results(name)
    if name == "envelope":
        made, stored = right_and_wrong(made), right_and_wrong(stored)
    both = made.join(stored.groupby(keys.split())[score].agg(["min", "max"]), on=keys.split())
    assert len(both)
    low = both["min"] - share * both["min"].abs() - amount
    high = both["max"] + share * both["max"].abs() + amount
    return both[~both[score].between(low, high)]


@pytest.mark.parametrize("name", TABLES)
def test_the_check_finds_a_worse_score_a_lost_score_and_a_strange_row(name):
    keys, score, *_ = CHECKS[name]
    stored = load_results(name).query("seed == 0")
    assert disagreements(name, stored).empty
    assert len(
        disagreements(name, stored.assign(**{keys.split()[-1]: stored[keys.split()[-1]] * 99}))
    )
    if name == "envelope":
        mistaken = stored.query(
            "rig == 'MFPT' and method == 'classifier' and condition == 'as recorded'"
        )
        mistaken = mistaken.assign(verdict=mistaken.verdict.replace("outer", "ball"))
        assert len(disagreements(name, mistaken)) == 1
    else:
        worse = 3 if score in ("mse_degradation", "rul_s") else 0.6
        found = disagreements(name, stored.assign(**{score: worse * stored[score]}))
        assert len(found) > 0.75 * len(stored)
        assert len(disagreements(name, stored.assign(**{score: np.nan}))) == len(stored)


RAW = {"front_end": "raw", "shifts": False}
QUICK_ROWS = {
    "onsets": lambda: rul.benchmark_onsets([0]).query("role == 'source'"),
    "rul": lambda: compared("tr-cnn", "rank", "hi"),
    "diagnosis-models": lambda: diagnosis.transfer(domains(), front_end="raw"),
    "rig-pairs": between_rigs,
}
SLOW_ROWS = {
    "rul-paper-schedule": lambda: compared("tr-cnn-raw"),
    "rul-tuning": lambda: rul_tuning._tune_once(rul.load_cases(["2_6"]), "hi", 0),
    "diagnosis-tuning": lambda: diagnosis.transfer(
        domains(), 0, 3, 3, 0, "validation", front_end="raw"
    ),
    "diagnosis-lambdas": lambda: diagnosis.transfer(domains(), lam=[0.05, 0.5], **RAW),
    "diagnosis-curves": lambda: diagnosis.learning_curve(domains(), model="lstm", **RAW)[-1:],
    "load-pairs": between_loads,
    "mostly-healthy": lambda: between_loads(healthy_share=0.9),
    "noise": lambda: diagnosis.under_noise(load_cwru(loads_hp=[1, 2, 3]), -4),
    "leakage": lambda: leakage.score_split(load_cwru(), "held-out bearing"),
    "monitor": lambda: monitoring.hold_out(lives(), ["2_6"]),
    "monitor-cases": lambda: monitoring.hold_out(lives(), ["2_1"], 0, rul.SOURCES),
    "challenge": lambda: challenge.answer(challenge.load_challenge()),
    "envelope": left_out_rigs,
}


@needs_data
@pytest.mark.parametrize(
    "name", [*QUICK_ROWS, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_ROWS)]
)
def test_todays_code_gives_some_stored_rows(name):
    found = disagreements(name, (QUICK_ROWS | SLOW_ROWS)[name]())
    assert found.empty, found.to_string()


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_todays_code_gives_the_whole_table(name):
    """A few of hundreds of runs may fall outside the range of five."""
    table = TABLES[name]()
    found = disagreements(name, table)
    assert len(found) <= 0.05 * len(table), found.to_string()
