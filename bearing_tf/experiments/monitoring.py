"""Score the monitor on bearings that it was not trained on, beside baseline methods that are as causal."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np
import pandas as pd

from bearing_tf.datasets import load_benchmark_run, load_onsets
from bearing_tf.experiments import monitor_baselines
from bearing_tf.experiments.sweep import Row
from bearing_tf.rul.labels import degrading
from bearing_tf.rul.monitor import Life, Monitor, train_monitor_model
from bearing_tf.rul.scores import mse_scores
from bearing_tf.signals import Run

BEARINGS = tuple(load_onsets().index)
EARLY_LIFE = 0.75  # the share of a run that counts as healthy without an onset label


def load_lives(bearings: Sequence[str] = BEARINGS, *, simulated: bool = False) -> dict[str, Life]:
    """These runs with the table's onsets, to train a monitor on or to score one.

    Args:
        bearings: PRONOSTIA's names, such as `2_1`.
        simulated: Use stand-ins for the recordings.

    Example:
        >>> from bearing_tf.experiments import load_lives
        >>> list(load_lives(["2_7"], simulated=True))
        ['2_7']
    """
    onsets_s = load_onsets().onset_s
    return {
        name: Life.of(load_benchmark_run(name, simulated=simulated), onsets_s[name])
        for name in bearings
    }


def replay(run: Run, model: keras.Model | None = None) -> pd.DataFrame:
    """A new monitor's report on each snapshot of a run, in order.

    Args:
        run: The run to watch.
        model: A monitor model; by default the one that ships.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import replay
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> replay(run).state.iloc[-1]
        'degrading'
    """
    monitor = Monitor(run.sample_rate_hz, model=model)
    blocks = (list(run.snapshots[at : at + 32]) for at in range(0, len(run), 32))
    measured = (each for block in blocks for each in monitor.measure(block))
    reports = pd.DataFrame(map(monitor.report_on, measured, run.times_s, strict=True))
    return reports.astype(dict.fromkeys(reports.columns[4:9], float))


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
        "watch_share": (reports.state[: int(EARLY_LIFE * len(reports))] == "watch").mean(),
        "last_relative_rul": reports.relative_rul.iloc[-1],
    }


def _score(prediction: np.ndarray, alarm: np.ndarray, life: Life) -> Row:
    """Scores of any method with an alarm.

    `alarm_delay` is in snapshots, from the last healthy one to the very first alarm. Two need no
    onset label: `warning_s`, for how long the alarm had stood at the end, and `alarm_share`, the
    share of the early life under alarm.
    """
    run = life.run
    standing = len(run) - np.append(alarm[::-1], False).argmin()
    return mse_scores(prediction, run, life.onset_s) | {
        "alarm_delay": alarm.argmax() - life.last_healthy if alarm.any() else np.nan,
        "warning_s": run.end_s - run.times_s[standing] if alarm[-1] else np.nan,
        "alarm_share": alarm[: int(EARLY_LIFE * len(run))].mean(),
    }


def hold_out(
    lives: Mapping[str, Life],
    held_out: Sequence[str],
    seed: int = 0,
    trained_on: Sequence[str] = (),
) -> list[Row]:
    """Train on the other lives, or those named, and score each method on the held-out ones.

    The constant is given the true onset. The clock and the exponential fit start at the monitor's
    alarm; the three-sigma rule and the CUSUM on levels raise their own, and then run the clock.
    """
    training = [lives[name] for name in trained_on or lives if name not in held_out]
    model = train_monitor_model(training, seed)
    duration_s = float(np.median([life.run.end_s - life.onset_s for life in training]))
    ratio = float(np.median([monitor_baselines.failure_ratio(life.run) for life in training]))
    rows = []
    for name in held_out:
        life, run = lives[name], lives[name].run
        reports = replay(run, model)
        alarm = (reports.state == "degrading").to_numpy()
        own_alarms = {
            "three-sigma": monitor_baselines.three_sigma_alarm(run),
            "level-cusum": monitor_baselines.level_cusum_alarm(life, training),
        }
        constant = np.where(degrading(run, life.onset_s), 0.5, 1)
        scores = {
            "monitor": score_reports(reports, life),
            "constant": mse_scores(constant, run, life.onset_s),
            "clock": _score(monitor_baselines.countdown(run, alarm, duration_s), alarm, life),
            "exponential": _score(
                monitor_baselines.exponential_fit(run, alarm, ratio), alarm, life
            ),
        }
        for method, own in own_alarms.items():
            scores[method] = _score(monitor_baselines.countdown(run, own, duration_s), own, life)
        rows += [{"bearing": run.name, "method": m, "seed": seed} | s for m, s in scores.items()]
    return rows


def headline(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `hold_out` over all bearings: one row for each method and seed.

    Args:
        table: Such as the stored table `monitor`.

    Example:
        >>> from bearing_tf.experiments import headline
        >>> from bearing_tf.results import load_results
        >>> len(headline(load_results("monitor")))
        30
    """
    delay = table.alarm_delay
    flags = table.assign(on_time=delay.abs() <= 5, early_or_never=~(delay >= -30))
    return flags.groupby(["method", "seed"], sort=False, as_index=False).agg(
        mse_degradation=("mse_degradation", "mean"),
        on_time=("on_time", "sum"),
        early_or_never=("early_or_never", "sum"),
        warned=("warning_s", "count"),
        warning_s=("warning_s", "median"),
        alarm_share=("alarm_share", "mean"),
        watch_share=("watch_share", "mean"),
        last_relative_rul=("last_relative_rul", "mean"),
        coverage=("coverage", "mean"),
        with_interval=("with_interval", "mean"),
        width_s=("width_s", "mean"),
    )
