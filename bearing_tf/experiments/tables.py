"""How each table in `bearing_tf.results` is made."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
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
CASES = list(rul.TARGETS.values())
EACH_MODEL, BOTH_INPUTS = {"model": list(MODELS)}, {"front_end": ["spectrum", "raw"]}
UNSHIFTED: dict[str, list] = {"front_end": ["raw"], "shifts": [False]}


def _repeated(task: Callable, data: Any, *grids: dict[str, Any]) -> pd.DataFrame:
    """The task on each grid of settings in turn, with all the seeds unless a grid names its own."""
    grid = ParameterGrid([{"seed": SEEDS} | each for each in grids or [{}]])
    return sweep(task, data, grid, resume=True)


def _transfers(*grids: dict[str, Any], task: Callable = diagnosis.transfer) -> pd.DataFrame:
    return _repeated(task, diagnosis.load_domains(), *grids)


def _compared(targets: Iterable[str], methods: Sequence[str]) -> pd.DataFrame:
    return rul.compare(rul.load_cases(targets), methods, SEEDS, resume=True)


def _benchmark(tasks: list[Task], methods: Any) -> pd.DataFrame:
    return benchmark(tasks, methods, SEEDS, resume=True).drop(columns=["prediction", "features"])


def _rul() -> pd.DataFrame:
    methods = (*rul.MAIN_METHODS, "tr-cnn-shrinkage", "rank-shrinkage", "no-mmd")
    ablations = [name for name in rul.ABLATIONS if name not in methods]
    tables = [_compared(rul.ALL_TARGETS, methods), _compared(CASES, ablations)]
    return rul.with_rank_correlation(pd.concat(tables, ignore_index=True)).drop(
        columns="prediction"
    )


def _rul_paper_schedule() -> pd.DataFrame:
    steps = [name for name in rul.SCHEDULE_STEPS if name != "tr-cnn"]  # which is in the table `rul`
    return pd.concat(_compared(CASES, [step]) for step in steps).drop(columns="prediction")


def _rul_tuning() -> pd.DataFrame:
    targets = [name for name in rul.ALL_TARGETS if name not in CASES]
    return rul_tuning.tune(rul.load_cases(targets), [0], resume=True)


def _diagnosis_tuning() -> pd.DataFrame:
    """On the pair furthest from the paper's, so that no 2 HP label is spent."""
    pair = {"source": [0], "target": [3], "shots": [3], "scored_on": ["validation"], "seed": [0, 1]}
    return _transfers(EACH_MODEL | BOTH_INPUTS | pair | {"learning_rate": [0.003, 0.01, 0.03]})


def _diagnosis_models() -> pd.DataFrame:
    return _transfers(EACH_MODEL | BOTH_INPUTS | {"shots": [1, 3, 10]}, EACH_MODEL | UNSHIFTED)


def _diagnosis_lambdas() -> pd.DataFrame:
    pairs = load_results("paper-lambdas")[["lambda_1", "lambda_2"]].to_numpy().tolist()
    return _transfers(UNSHIFTED | {"lam": pairs})


def _load_pairs() -> pd.DataFrame:
    tasks = load_tasks(LOADS, LOADS)
    trees = pd.DataFrame(
        {"source": task.source, "target": task.target, "method": "plain-features", "seed": seed}
        | {"accuracy": plain_accuracy(task.train, task.test, seed), "diverged": False}
        for task, seed in product(tasks, SEEDS)
    )
    return pd.concat([_benchmark(tasks, list(TRANSFER_METHODS)), trees])


def _mostly_healthy() -> pd.DataFrame:
    methods: dict[str, Any] = {name: name for name in ("source-only", "adabn", "dan")}
    methods["dan-unmatched"] = partial(adapt, match_classes=False)
    return _benchmark(load_tasks(LOADS[:1], LOADS, healthy_share=0.9), methods)


def _rig_pairs() -> pd.DataFrame:
    methods = ["source-only", "adabn", "dan", "dann"]
    return pd.concat(
        _benchmark(load_tasks(RIGS, RIGS, each, classes=RACES), methods).assign(input=each)
        for each in ("spectrum", "envelope")
    )


def _noise() -> pd.DataFrame:
    recordings = load_cwru(loads_hp=[1, 2, 3])
    return _repeated(diagnosis.under_noise, recordings, {"snr_db": [-4, -2, 0, 4, 10]})


def _monitor(**grid: list) -> pd.DataFrame:
    return _repeated(monitoring.hold_out, monitoring.load_lives(), grid)


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "onsets": partial(rul.benchmark_onsets, SEEDS, resume=True),
    "rul": _rul,
    "rul-paper-schedule": _rul_paper_schedule,
    "rul-tuning": _rul_tuning,
    "diagnosis-tuning": _diagnosis_tuning,
    "diagnosis-models": _diagnosis_models,
    "diagnosis-lambdas": _diagnosis_lambdas,
    "diagnosis-curves": partial(_transfers, EACH_MODEL | UNSHIFTED, task=diagnosis.learning_curve),
    "load-pairs": _load_pairs,
    "mostly-healthy": _mostly_healthy,
    "noise": _noise,
    "leakage": lambda: _repeated(leakage.score_split, load_cwru(), {"split": leakage.SPLITS}),
    "monitor": partial(_monitor, held_out=[[bearing] for bearing in monitoring.BEARINGS]),
    "monitor-cases": partial(_monitor, held_out=[CASES], trained_on=[rul.SOURCES]),
    "challenge": lambda: _repeated(challenge.answer, challenge.load_challenge()),
    "envelope": lambda: _repeated(envelope_scores.leave_rigs_out, envelope_scores.load_material()),
    "rig-pairs": _rig_pairs,
}
