"""Score the monitor on bearings that it was not trained on, beside rivals that are as causal."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np
import pandas as pd

from bearing_tf.datasets import load_benchmark_run, load_onsets
from bearing_tf.experiments.rul import SOURCES, TARGETS, VALIDATION
from bearing_tf.experiments.sweep import Row
from bearing_tf.rul.labels import degrading
from bearing_tf.rul.monitor import Life, Monitor, rivals, train_monitor_model
from bearing_tf.rul.scores import mse_scores
from bearing_tf.signals import Run

BEARINGS = tuple(sorted((*SOURCES, *TARGETS.values(), *VALIDATION)))


def load_lives(bearings: Sequence[str] = BEARINGS, *, simulated: bool = False) -> dict[str, Life]:
    """These runs with the table's onsets, to train a monitor on or to score one."""
    onsets_s = load_onsets().onset_s
    return {
        name: Life.of(load_benchmark_run(name, simulated=simulated), onsets_s[name])
        for name in bearings
    }


def replay(run: Run, model: keras.Model | None = None) -> pd.DataFrame:
    """A new monitor's report on each snapshot of a run, in order."""
    monitor = Monitor(run.sample_rate_hz, model=model)
    reports = pd.DataFrame(map(monitor.update, run.snapshots, run.times_s))
    return reports.astype(dict.fromkeys(reports.columns[4:], float))


def score_reports(reports: pd.DataFrame, life: Life) -> Row:
    """A missing relative RUL counts as 1. `coverage` is of the intervals given after the onset."""
    late = reports[degrading(life.run, life.onset_s)]
    given = late.dropna(subset="rul_s")
    left_s = life.run.end_s - given.time_s
    alarm = (reports.state == "degrading").to_numpy()
    return _score(reports.relative_rul.fillna(1).to_numpy(), alarm, life) | {
        "coverage": left_s.between(given.rul_low_s, given.rul_high_s).mean(),
        "width_s": (given.rul_high_s - given.rul_low_s).mean(),
        "with_interval": len(given) / len(late),
    }


def _score(prediction: np.ndarray, alarm: np.ndarray, life: Life) -> Row:
    """`alarm_delay` is in snapshots, from the last healthy one to the very first alarm."""
    last_healthy = len(life.run) - len(life.faulty) - 1
    delay = alarm.argmax() - last_healthy if alarm.any() else np.nan
    return mse_scores(prediction, life.run, life.onset_s) | {"alarm_delay": delay}


def hold_out(
    lives: Mapping[str, Life],
    held_out: Sequence[str],
    seed: int = 0,
    trained_on: Sequence[str] = (),
) -> list[Row]:
    """Train on the other lives, or those named, and score each method on the held-out ones.

    The constant is given the true onset. The clock and the exponential fit start at the monitor's
    alarm; the three-sigma rule raises its own, and then runs the clock.
    """
    training = [lives[name] for name in trained_on or lives if name not in held_out]
    model = train_monitor_model(training, seed)
    duration_s = float(np.median([life.run.end_s - life.onset_s for life in training]))
    ratio = float(np.median([rivals.failure_ratio(life.run) for life in training]))
    rows = []
    for name in held_out:
        life, run = lives[name], lives[name].run
        reports = replay(run, model)
        alarm, sigma_alarm = (
            (reports.state == "degrading").to_numpy(),
            rivals.three_sigma_alarm(run),
        )
        constant = np.where(degrading(run, life.onset_s), 0.5, 1)
        scores = {
            "monitor": score_reports(reports, life),
            "constant": mse_scores(constant, run, life.onset_s),
            "clock": _score(rivals.countdown(run, alarm, duration_s), alarm, life),
            "exponential": _score(rivals.exponential_fit(run, alarm, ratio), alarm, life),
            "three-sigma": _score(
                rivals.countdown(run, sigma_alarm, duration_s), sigma_alarm, life
            ),
        }
        rows += [{"bearing": run.name, "method": m, "seed": seed} | s for m, s in scores.items()]
    return rows


def headline(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `hold_out` over all bearings: one row for each method and seed."""
    delay = table.alarm_delay
    flags = table.assign(on_time=delay.abs() <= 5, early_or_never=~(delay >= -30))
    return flags.groupby(["method", "seed"], sort=False, as_index=False).agg(
        mse_degradation=("mse_degradation", "mean"),
        on_time=("on_time", "sum"),
        early_or_never=("early_or_never", "sum"),
        coverage=("coverage", "mean"),
        with_interval=("with_interval", "mean"),
        width_s=("width_s", "mean"),
    )
