"""How each table in `bearing_tf.results` is made."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
from sklearn.model_selection import ParameterGrid

from bearing_tf.datasets import load_cwru
from bearing_tf.diagnosis.adaptation import adapt
from bearing_tf.diagnosis.classifier import MODELS
from bearing_tf.diagnosis.own_data.baseline import plain_accuracy
from bearing_tf.experiments import (
    challenge,
    diagnosis,
    envelope_scores,
    leakage,
    monitoring,
    rul,
    rul_tuning,
)
from bearing_tf.experiments.sweep import sweep
from bearing_tf.experiments.transfer_benchmark.methods import TRANSFER_METHODS
from bearing_tf.experiments.transfer_benchmark.protocol import benchmark
from bearing_tf.experiments.transfer_benchmark.tasks import Task, load_tasks
from bearing_tf.results import load_results

SEEDS = range(5)
LOADS = [f"cwru:{hp}" for hp in range(4)]
RIGS, RACES = ["cwru", "hit_sm:spectraquest", "hit_sm:self_built"], ["healthy", "inner", "outer"]


def _grid(**choices: Iterable) -> ParameterGrid:
    return ParameterGrid({name: list(values) for name, values in choices.items()})


def _onsets() -> pd.DataFrame:
    return rul.benchmark_onsets(SEEDS, resume=True)


def _rul() -> pd.DataFrame:
    methods = (*rul.MAIN_METHODS, "tr-cnn-shrinkage", "rank-shrinkage", "no-mmd")
    ablations = [name for name in rul.ABLATIONS if name not in methods]
    tables = [
        rul.compare(rul.load_cases(rul.ALL_TARGETS), methods, SEEDS, resume=True),
        rul.compare(rul.load_cases(rul.TARGETS.values()), ablations, SEEDS, resume=True),
    ]
    return rul.with_rank_correlation(pd.concat(tables, ignore_index=True)).drop(
        columns="prediction"
    )


def _rul_paper_schedule() -> pd.DataFrame:
    cases = rul.load_cases(rul.TARGETS.values())
    steps = [name for name in rul.SCHEDULE_STEPS if name != "tr-cnn"]  # which is in the table `rul`
    tables = [rul.compare(cases, [step], SEEDS, resume=True) for step in steps]
    return pd.concat(tables).drop(columns="prediction")


def _rul_tuning() -> pd.DataFrame:
    targets = [name for name in rul.ALL_TARGETS if name not in rul.TARGETS.values()]
    return rul_tuning.tune(rul.load_cases(targets), [0], resume=True)


def _transfers(*grids: ParameterGrid, task: Callable = diagnosis.transfer) -> pd.DataFrame:
    grid = [settings for each in grids for settings in each]
    return sweep(task, diagnosis.load_domains(), grid, resume=True)


def _diagnosis_tuning() -> pd.DataFrame:
    """On the pair furthest from the paper's, so that no 2 HP label is spent."""
    pair: dict[str, list] = {
        "source": [0],
        "target": [3],
        "shots": [3],
        "scored_on": ["validation"],
        "seed": [0, 1],
    }
    candidates = {"learning_rate": [0.003, 0.01, 0.03]}
    return _transfers(_grid(model=MODELS, front_end=["spectrum", "raw"], **pair, **candidates))


def _diagnosis_models() -> pd.DataFrame:
    return _transfers(
        _grid(front_end=["spectrum", "raw"], shots=[1, 3, 10], model=MODELS, seed=SEEDS),
        _grid(front_end=["raw"], shifts=[False], model=MODELS, seed=SEEDS),
    )


def _diagnosis_lambdas() -> pd.DataFrame:
    pairs = load_results("paper-lambdas")[["lambda_1", "lambda_2"]].to_numpy().tolist()
    return _transfers(_grid(front_end=["raw"], shifts=[False], lam=pairs, seed=SEEDS))


def _diagnosis_curves() -> pd.DataFrame:
    grid = _grid(front_end=["raw"], shifts=[False], model=MODELS, seed=SEEDS)
    return _transfers(grid, task=diagnosis.learning_curve)


def _benchmark(tasks: list[Task], methods: Any) -> pd.DataFrame:
    return benchmark(tasks, methods, SEEDS, resume=True).drop(columns=["prediction", "features"])


def _load_pairs() -> pd.DataFrame:
    tasks = load_tasks(LOADS, LOADS)
    trees = [
        (*task[:2], "plain-features", seed, plain_accuracy(task.train, task.test, seed), False)
        for task in tasks
        for seed in SEEDS
    ]
    columns = ["source", "target", "method", "seed", "accuracy", "diverged"]
    return pd.concat(
        [_benchmark(tasks, list(TRANSFER_METHODS)), pd.DataFrame(trees, columns=columns)]
    )


def _mostly_healthy() -> pd.DataFrame:
    methods: dict[str, Any] = {name: name for name in ("source-only", "adabn", "dan")}
    methods["dan-unmatched"] = partial(adapt, match_classes=False)
    return _benchmark(load_tasks(LOADS[:1], LOADS, healthy_share=0.9), methods)


def _noise() -> pd.DataFrame:
    grid = _grid(snr_db=[-4, -2, 0, 4, 10], seed=SEEDS)
    return sweep(diagnosis.under_noise, load_cwru(loads_hp=[1, 2, 3]), grid, resume=True)


def _leakage() -> pd.DataFrame:
    grid = _grid(split=leakage.SPLITS, seed=SEEDS)
    return sweep(leakage.score_split, load_cwru(), grid, resume=True)


def _monitor() -> pd.DataFrame:
    grid = _grid(held_out=[[bearing] for bearing in monitoring.BEARINGS], seed=SEEDS)
    return sweep(monitoring.hold_out, monitoring.load_lives(), grid, resume=True)


def _monitor_cases() -> pd.DataFrame:
    grid = _grid(held_out=[list(rul.TARGETS.values())], trained_on=[rul.SOURCES], seed=SEEDS)
    return sweep(monitoring.hold_out, monitoring.load_lives(), grid, resume=True)


def _challenge() -> pd.DataFrame:
    return sweep(challenge.answer, challenge.load_challenge(), _grid(seed=SEEDS), resume=True)


def _envelope() -> pd.DataFrame:
    data = envelope_scores.load_material()
    return sweep(envelope_scores.leave_rigs_out, data, _grid(seed=SEEDS), resume=True)


def _rig_pairs() -> pd.DataFrame:
    tables = [
        _benchmark(
            load_tasks(RIGS, RIGS, each, classes=RACES), ["source-only", "adabn", "dan", "dann"]
        ).assign(input=each)
        for each in ("spectrum", "envelope")
    ]
    return pd.concat(tables)


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "onsets": _onsets,
    "rul": _rul,
    "rul-paper-schedule": _rul_paper_schedule,
    "rul-tuning": _rul_tuning,
    "diagnosis-tuning": _diagnosis_tuning,
    "diagnosis-models": _diagnosis_models,
    "diagnosis-lambdas": _diagnosis_lambdas,
    "diagnosis-curves": _diagnosis_curves,
    "load-pairs": _load_pairs,
    "mostly-healthy": _mostly_healthy,
    "noise": _noise,
    "leakage": _leakage,
    "monitor": _monitor,
    "monitor-cases": _monitor_cases,
    "challenge": _challenge,
    "envelope": _envelope,
    "rig-pairs": _rig_pairs,
}
