"""The TR-CNN paper's protocol: stage 1 on the sources, then each method on an unlabelled target."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.datasets import Rig, load_benchmark_run, load_onsets, make_run
from bearing_tf.experiments.sweep import Row, combinations, sweep
from bearing_tf.rul import rivals
from bearing_tf.rul.labels import Problem, gate
from bearing_tf.rul.onset import find_onset, label_runs, train_onset_detector
from bearing_tf.rul.scores import mse_scores
from bearing_tf.rul.training import Settings, predict_rul, train_tr_cnn
from bearing_tf.signals import Run

SOURCES = ("1_2", "1_4", "1_6", "1_7")
TARGETS = {1: "2_1", 2: "3_2"}
VALIDATION = ("1_1", "2_2", "2_3", "2_4", "2_7", "3_1")

Method = Callable[..., np.ndarray]


def tr_cnn(problem: Problem, seed: int = 0, **settings: Any) -> np.ndarray:
    """Stage 2 as a method. The keywords are those of `Settings`."""
    network, _ = train_tr_cnn(problem, Settings(**settings), seed)
    return predict_rul(network, problem.target)


plain_cnn = partial(
    tr_cnn,
    lambda_classification=0.0,
    lambda_adaptation=0.0,
    lambda_regularization=0.01,  # these two are its own best in the table `rul-tuning`
    learning_rate=1e-3,
)

METHODS: dict[str, Method] = {
    "tr-cnn": tr_cnn,
    "cnn": plain_cnn,
    "svr": rivals.svr,
    "hi": rivals.health_index,
    "constant": rivals.constant,
    "clock": rivals.clock,
    "no-classification": partial(tr_cnn, lambda_classification=0.0),
    "no-mmd": partial(tr_cnn, lambda_adaptation=0.0),
    "no-regularization": partial(tr_cnn, lambda_regularization=0.0),
    "no-regression": partial(tr_cnn, lambda_regression=0.0),
    "tr-cnn-paper": partial(tr_cnn, schedule="paper"),
}
MAIN_METHODS = ("tr-cnn", "cnn", "svr", "hi", "constant", "clock")
ABLATIONS = ("no-regression", "no-classification", "no-mmd", "no-regularization")


@dataclass(frozen=True)
class Case:
    """Runs to learn from, a run to predict, and its true onset, which only scores."""

    sources: Sequence[Run]
    target: Run
    true_onset_s: float | None


def load_cases(targets: Iterable[str], *, simulated: bool = False) -> list[Case]:
    """Each of these bearings as the target of the paper's sources, less itself if it is one."""
    targets = list(targets)
    runs = {name: load_benchmark_run(name, simulated=simulated) for name in (*SOURCES, *targets)}
    onsets_s = load_onsets().onset_s
    return [
        Case([runs[name] for name in SOURCES if name != target], runs[target], onsets_s[target])
        for target in targets
    ]


def make_case() -> Case:
    """A small simulated case, whose target turns slower, rings higher and wears longer."""
    sources = [
        make_run(200, onset_s, name=f"source {seed}", seed=seed)
        for seed, onset_s in enumerate((1500, 1600, 1700), 1)
    ]
    rig = Rig(shaft_rpm=1500, load_n=5000, resonance_hz=4200)
    return Case(sources, make_run(250, 1800, rig=rig, impact_g=(4, 12), name="target"), 1800)


def compare(
    cases: Sequence[Case],
    methods: Sequence[str] | Mapping[str, Method] = MAIN_METHODS,
    seeds: Iterable[int] = range(5),
    *,
    resume: bool = False,
) -> pd.DataFrame:
    """Score methods on cases: one row for each target, seed and method.

    `mse_full` and `mse_degradation` are behind stage 1's gate, the `_ungated` ones are not.
    `seconds` covers stage 1, training and prediction.

    Args:
        cases: Any runs will do.
        methods: Names in `METHODS`, or your own `method(problem, seed)` functions by name.
        seeds: Each seeds stage 1 and every method.
        resume: As for `sweep`.
    """
    if not isinstance(methods, Mapping) and (unknown := set(methods) - set(METHODS)):
        raise ValueError(f"No method {unknown.pop()!r}; choose from {', '.join(METHODS)}.")
    grid = combinations(case=range(len(cases)), methods=[methods], seed=seeds)
    return sweep(_compare_once, cases, grid, resume=resume)


def _compare_once(
    cases: Sequence[Case], case: int, methods: Sequence[str] | Mapping[str, Method], seed: int
) -> list[Row]:
    sources, target, true_onset_s = (
        cases[case].sources,
        cases[case].target,
        cases[case].true_onset_s,
    )
    started = time.perf_counter()
    problem = label_runs(sources, target, seed)
    stage_1_seconds = time.perf_counter() - started
    rows = []
    for name in methods:
        method = methods[name] if isinstance(methods, Mapping) else METHODS[name]
        started = time.perf_counter()
        prediction = method(problem, seed)
        seconds = stage_1_seconds + time.perf_counter() - started
        ungated = mse_scores(prediction, target, true_onset_s)
        rows.append(
            {"bearing": target.name, "method": name, "seed": seed}
            | mse_scores(gate(prediction, target, problem.target_onset_s), target, true_onset_s)
            | {f"{score}_ungated": value for score, value in ungated.items()}
            | {"seconds": seconds}
        )
    return rows


def benchmark_onsets(
    seeds: Iterable[int] = range(5), *, simulated: bool = False, resume: bool = False
) -> pd.DataFrame:
    """Stage 1 on all twelve bearings: a row for each seed and bearing, beside the table's onset."""
    roles = dict.fromkeys(SOURCES, "source") | dict.fromkeys(TARGETS.values(), "target")
    cases = load_cases([*roles, *VALIDATION], simulated=simulated)
    labels = [roles.get(bearing, "validation") for bearing in (*roles, *VALIDATION)]
    return sweep(_detect_once, (cases, labels), combinations(seed=seeds), resume=resume)


def _detect_once(data: tuple[list[Case], list[str]], seed: int) -> list[Row]:
    cases = list(zip(*data, strict=True))
    detector = train_onset_detector([case.target for case, role in cases if role == "source"], seed)
    return [
        {
            "bearing": case.target.name,
            "role": role,
            "seed": seed,
            "onset_s": find_onset(detector, case.target),
            "table_onset_s": case.true_onset_s,
        }
        for case, role in cases
    ]
