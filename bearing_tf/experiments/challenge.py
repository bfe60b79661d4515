"""The IEEE PHM 2012 challenge: learn from six runs, see the start of eleven, answer in seconds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.stats

from bearing_tf.datasets import load_pronostia
from bearing_tf.datasets.public import pronostia
from bearing_tf.experiments.monitoring import load_lives, replay
from bearing_tf.experiments.sweep import Row
from bearing_tf.rul.monitor import Life, train_monitor_model
from bearing_tf.rul.scores import phm_score
from bearing_tf.signals import Run

LEARNING_SET = ("1_1", "1_2", "2_1", "2_2", "3_1", "3_2")

Challenge = tuple[Mapping[str, Life], list[tuple[Run, float]]]


def load_challenge() -> Challenge:
    """The six lives to learn from, and each test run as it was given, with its true answer."""
    path = Path(pronostia.__file__).with_name("pronostia-challenge.csv")
    tests = [
        (load_pronostia(bearing).until((given - 1) * pronostia.INTERVAL_S), answer_s)
        for bearing, given, answer_s in pd.read_csv(path, dtype={"bearing": str}).to_numpy()
    ]
    return load_lives(LEARNING_SET), tests


def from_lifetimes(lifetimes_s: np.ndarray, age_s: float) -> float:
    """The median time left at this age, if lifetimes are log-normal like these."""
    logs = np.log(lifetimes_s)
    lives = scipy.stats.lognorm(logs.std(ddof=1), scale=np.exp(logs.mean()))
    return float(lives.isf(lives.sf(age_s) / 2) - age_s)


def answer(challenge: Challenge, seed: int = 0) -> list[Row]:
    """A row for each test run and method, with its answer and score.

    `monitor` answers under an alarm, and otherwise as `lifetimes` does. `tenth-of-age` and
    `one-hour` ignore the signal. `random` draws its answer from 5 minutes to 3 hours, evenly in the
    logarithm.
    """
    lives, tests = challenge
    model, rng = train_monitor_model(list(lives.values()), seed), np.random.default_rng(seed)
    lifetimes_s = np.array([life.run.end_s for life in lives.values()])
    rows = []
    for run, true_s in tests:
        monitor_s = replay(run, model).rul_s.iloc[-1]
        prior_s = from_lifetimes(lifetimes_s, run.end_s)
        answers_s = {
            "monitor": prior_s if np.isnan(monitor_s) else monitor_s,
            "lifetimes": prior_s,
            "tenth-of-age": run.end_s / 10,
            "one-hour": 3600.0,
            "random": _guesses_s(rng, 1)[0],
        }
        shared = {"bearing": run.name, "seed": seed, "true_s": true_s, "alarm": monitor_s >= 0}
        rows += [
            shared | {"method": method, "rul_s": each, "score": phm_score(np.array([true_s]), each)}
            for method, each in answers_s.items()
        ]
    return rows


def luck(true_s: np.ndarray, entries: int = 10_000) -> np.ndarray:
    """The scores of this many entries that each guess as `random` does.

    Args:
        true_s: The true remaining seconds of each test run.
        entries: How many to draw.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.experiments import luck
        >>> luck(np.array([600.0, 7000.0]), entries=5).shape
        (5,)
    """
    rng = np.random.default_rng(0)
    return np.array([phm_score(true_s, _guesses_s(rng, len(true_s))) for _ in range(entries)])


def _guesses_s(rng: np.random.Generator, count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(300), np.log(3 * 3600), count))
