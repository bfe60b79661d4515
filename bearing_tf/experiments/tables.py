"""How each table in `bearing_tf.results` is made."""

from collections.abc import Callable

import pandas as pd

from bearing_tf.experiments import rul, rul_tuning

SEEDS = range(5)


def _onsets() -> pd.DataFrame:
    return rul.benchmark_onsets(SEEDS, resume=True)


def _rul() -> pd.DataFrame:
    cases = rul.load_cases([*rul.TARGETS.values(), *rul.VALIDATION])
    return rul.compare(cases, rul.MAIN_METHODS + rul.ABLATIONS, SEEDS, resume=True)


def _rul_paper_schedule() -> pd.DataFrame:
    cases = rul.load_cases(rul.TARGETS.values())
    return rul.compare(cases, ["tr-cnn", "tr-cnn-paper"], SEEDS, resume=True)


def _rul_tuning() -> pd.DataFrame:
    return rul_tuning.tune(rul.load_cases(rul.SOURCES + rul.VALIDATION), range(2), resume=True)


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "onsets": _onsets,
    "rul": _rul,
    "rul-paper-schedule": _rul_paper_schedule,
    "rul-tuning": _rul_tuning,
}
