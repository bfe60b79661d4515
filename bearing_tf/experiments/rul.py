"""The TR-CNN paper's protocol: stage 1 on the sources, then each method on an unlabelled target."""

import inspect
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product, repeat
from typing import Any

import keras
import numpy as np
import pandas as pd

from bearing_tf.datasets import Rig, load_benchmark_run, load_onsets, make_run
from bearing_tf.datasets.public.benchmark import SOURCES
from bearing_tf.experiments import rul_baselines
from bearing_tf.experiments.shrinkage import with_shrinkage
from bearing_tf.experiments.sweep import Row, sweep, unless_diverged
from bearing_tf.rul.labels import Problem, gate
from bearing_tf.rul.onset import find_onset, label_targets, train_onset_detector
from bearing_tf.rul.schedules import SCHEDULES
from bearing_tf.rul.scores import mse_scores
from bearing_tf.rul.training import Settings, predict_rul, train_tr_cnn
from bearing_tf.signals import Run

TARGETS = {1: "2_1", 2: "3_2"}
VALIDATION = ("1_1", "2_2", "2_3", "2_4", "2_7", "3_1")
ALL_TARGETS = tuple(name for name in load_onsets().index if name not in SOURCES)

Method = Callable[..., np.ndarray]


def tr_cnn(
    problem: Problem,
    seed: int = 0,
    *,
    keep: Callable[[keras.Model], Any] | None = None,
    shrinkage: bool = False,
    **choices: Any,
) -> np.ndarray:
    """Stage 2 as a method. `choices` that `Settings` does not have go to Keras's `fit`.

    `keep` is called with the trained network. `shrinkage` is our addition, `with_shrinkage`.
    """
    settings = {name: choices.pop(name) for name in vars(Settings()).keys() & choices.keys()}
    problem = with_shrinkage(problem) if shrinkage else problem
    network, _ = train_tr_cnn(problem, Settings(**settings), seed, **choices)
    if keep:
        keep(network)
    return predict_rul(network, problem.target)


plain_cnn = partial(
    tr_cnn,
    lambda_classification=0.0,
    lambda_adaptation=0.0,
    lambda_regularization=0.01,  # these three are its own best in the table `rul-tuning`
    learning_rate=1e-3,
    gain_spread=0.4,
)

_SHORT = replace(SCHEDULES["raw"], front_end="raw", balanced=False, varied=False, fading=False)

# From the paper's schedule to ours. Each step is the one before it, with one change.
SCHEDULE_STEPS: dict[str, Method] = {
    "tr-cnn-paper": partial(tr_cnn, schedule="paper"),
    "fewer-steps": partial(tr_cnn, schedule=_SHORT),
    "balanced": partial(tr_cnn, schedule=replace(_SHORT, balanced=True)),
    "scaled": partial(tr_cnn, schedule=replace(_SHORT, balanced=True, front_end="scaled")),
    "varied": partial(tr_cnn, schedule=replace(SCHEDULES["raw"], fading=False)),
    "tr-cnn-raw": partial(tr_cnn, schedule="raw"),
    "tr-cnn": tr_cnn,
}
METHODS: dict[str, Method] = {
    "tr-cnn": tr_cnn,
    "cnn": plain_cnn,
    "svr": rul_baselines.svr,
    "hi": rul_baselines.health_index,
    "rank": rul_baselines.rank,
    "constant": rul_baselines.constant,
    "clock": rul_baselines.clock,
    "tr-cnn-shrinkage": partial(tr_cnn, shrinkage=True),
    "rank-shrinkage": rul_baselines.rank_with_shrinkage,
    "no-classification": partial(tr_cnn, lambda_classification=0.0),
    "no-mmd": partial(tr_cnn, lambda_adaptation=0.0),
    "no-regularization": partial(tr_cnn, lambda_regularization=0.0),
    "no-regression": partial(tr_cnn, lambda_regression=0.0),
    **SCHEDULE_STEPS,
}
MAIN_METHODS = ("tr-cnn", "cnn", "svr", "hi", "rank", "constant", "clock")
ABLATIONS = ("no-regression", "no-classification", "no-mmd", "no-regularization")


@dataclass(frozen=True)
class Case:
    """Runs to learn from, a run to predict, and its true onset, which only scores.

    Attributes:
        sources: Runs to failure.
        target: Another, recorded at the same rate and length.
        true_onset_s: The time of its last healthy snapshot.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import Case
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> Case(sources, run, true_onset_s=900).true_onset_s
        900
    """

    sources: Sequence[Run]
    target: Run
    true_onset_s: float | None


def load_cases(targets: Iterable[str], *, simulated: bool = False) -> list[Case]:
    """Each of these bearings as the target of the paper's sources, less itself if it is one.

    Args:
        targets: PRONOSTIA's names, such as `2_1`.
        simulated: Use stand-ins for the recordings.

    Example:
        >>> from bearing_tf.experiments import load_cases
        >>> load_cases(["2_7"], simulated=True)[0].target.name
        'simulated 2_7'
    """
    targets = list(targets)
    runs = {name: load_benchmark_run(name, simulated=simulated) for name in (*SOURCES, *targets)}
    onsets_s = load_onsets().onset_s
    return [
        Case([runs[name] for name in SOURCES if name != target], runs[target], onsets_s[target])
        for target in targets
    ]


def make_case() -> Case:
    """A small simulated case. Its target has a lower speed, a higher resonance and a longer decline.

    Example:
        >>> from bearing_tf.experiments import make_case
        >>> len(make_case().sources)
        3
    """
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
    keep_models: bool = False,
) -> pd.DataFrame:
    """Score methods on cases. `results.paired_difference` then says whether one beat another.

    Args:
        cases: Any runs will do. Those with the same sources share one stage 1 for each seed.
        methods: Names in `METHODS`, or your own `method(problem, seed)` functions by name.
        seeds: Each seeds stage 1 and every method.
        resume: As for `sweep`.
        keep_models: Add the column `model`, from each method that takes `keep` as `tr_cnn` does.
            Nothing is then resumed.

    Returns:
        A row for each target, seed and method. `mse_full` and `mse_degradation` are behind stage
        1's gate, which opens at `onset_s`. The `_ungated` ones are not, nor is `prediction`, shape
        `(snapshots,)`. `seconds` covers the method and this target's share of stage 1. A run
        whose loss or prediction is not finite keeps its row, with NaN scores and `diverged` true.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import Case, compare
        >>> sources = [make_run(120, onset_s=800, seed=1), make_run(120, onset_s=850, seed=2)]
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> case = Case(sources, run, true_onset_s=900)
        >>> table = compare([case], ["rank", "constant"], seeds=[0])
        >>> table.sort_values("mse_degradation").method.tolist()
        ['rank', 'constant']
    """
    if not isinstance(methods, Mapping) and (unknown := set(methods) - set(METHODS)):
        raise ValueError(f"No method {unknown.pop()!r}; choose from {', '.join(METHODS)}.")
    groups: dict[tuple[int, ...], list[int]] = {}
    for at, case in enumerate(cases):
        groups.setdefault(tuple(map(id, case.sources)), []).append(at)
    shared = {"methods": methods, "keep_models": keep_models}
    grid = [
        shared | {"group": each, "seed": seed} for each, seed in product(groups.values(), seeds)
    ]
    table = sweep(_compare_once, cases, grid, resume=resume and not keep_models)
    table["prediction"] = table.prediction.map(np.array)
    return table.sort_values("case", kind="stable", ignore_index=True).drop(columns="case")


def _compare_once(
    cases: Sequence[Case],
    group: Sequence[int],
    methods: Sequence[str] | Mapping[str, Method],
    seed: int,
    keep_models: bool,
) -> list[Row]:
    started = time.perf_counter()
    problems = label_targets(cases[group[0]].sources, [cases[at].target for at in group], seed)
    stage_1_seconds = (time.perf_counter() - started) / len(group)
    rows = []
    for name in methods:
        method = methods[name] if isinstance(methods, Mapping) else METHODS[name]
        keeps = keep_models and "keep" in inspect.signature(method).parameters
        for at, problem in zip(group, problems, strict=True):
            models: list[keras.Model] = []
            started = time.perf_counter()
            options = {"keep": models.append} if keeps else {}
            prediction = unless_diverged(partial(method, problem, seed, **options), name)
            if prediction is None:
                prediction = np.full(len(problem.target), np.nan)
            seconds = stage_1_seconds + time.perf_counter() - started
            rows.append(
                {"case": at, "bearing": problem.target.name, "method": name, "seed": seed}
                | _scores(prediction, problem, cases[at].true_onset_s)
                | {"seconds": seconds, "prediction": np.asarray(prediction).tolist()}
                | ({"model": models[-1] if models else None} if keep_models else {})
            )
    return rows


def _scores(prediction: np.ndarray, problem: Problem, true_onset_s: float | None) -> Row:
    target, onset_s = problem.target, problem.target_onset_s
    ungated = mse_scores(prediction, target, true_onset_s)
    gated = mse_scores(gate(prediction, target, onset_s), target, true_onset_s)
    scores = gated | {f"{name}_ungated": each for name, each in ungated.items()}
    diverged = not np.isfinite(prediction).all()  # the gate must not hide it
    return (dict.fromkeys(scores, np.nan) if diverged else scores) | {
        "onset_s": onset_s,
        "diverged": diverged,
    }


def with_rank_correlation(table: pd.DataFrame) -> pd.DataFrame:
    """Add to a comparison that includes `rank` each prediction's Spearman correlation with it."""
    ranks = table[table.method == "rank"].set_index(["bearing", "seed"]).prediction

    def correlation(row: pd.Series) -> float:
        by_rms = ranks[row.bearing, row.seed]
        late = pd.DataFrame({"own": row.prediction, "rank": by_rms})[by_rms < 1]
        return late.corr("spearman").iloc[0, 1]

    return table.assign(rank_correlation=table.apply(correlation, axis=1))


def benchmark_onsets(
    seeds: Iterable[int] = range(5), *, simulated: bool = False, resume: bool = False
) -> pd.DataFrame:
    """Stage 1 on all 17 bearings: a row for each seed and bearing, beside the table's onset."""
    cases = load_cases(
        dict.fromkeys([*SOURCES, *TARGETS.values(), *ALL_TARGETS]), simulated=simulated
    )
    return sweep(_detect_once, cases, [{"seed": seed} for seed in seeds], resume=resume)


def _detect_once(cases: Sequence[Case], seed: int) -> list[Row]:
    detector = train_onset_detector([case.target for case in cases[: len(SOURCES)]], seed)
    roles = chain(["source"] * len(SOURCES), ["target"] * len(TARGETS), repeat("validation"))
    return [
        {"bearing": case.target.name, "role": role, "seed": seed}
        | {"onset_s": find_onset(detector, case.target), "table_onset_s": case.true_onset_s}
        for case, role in zip(cases, roles, strict=False)
    ]
