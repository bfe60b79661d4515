"""Find recordings that share samples, even if one was trimmed, scaled or given an offset."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bearing_tf.signals.data import MIN_SAMPLES, Run

SAME = 0.99  # the correlation of the overlapping samples' steps
_LEAST_OVERLAP = 256


def find_copies(signals: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    """Pairs of signals that overlap. Following the pairs links each signal to all its copies."""
    marks = pd.concat(_landmarks(each).assign(signal=at) for at, each in enumerate(signals))
    marks = marks[marks.duplicated("pattern", keep=False)]
    first = marks.groupby("pattern").transform("first")
    matches = pd.DataFrame(
        {"a": first.signal, "b": marks.signal, "lag": first.position - marks.position}
    ).query("a != b")
    likeliest = matches.value_counts().reset_index().drop_duplicates(["a", "b"])
    return [
        (a, b)
        for a, b, lag, _ in likeliest.itertuples(index=False)
        if _overlap(signals[a][max(lag, 0) :], signals[b][max(-lag, 0) :])
    ]


def shares_snapshots(run: Run, others: Sequence[Run]) -> bool:
    """Whether a run's last snapshot is in one of the others, or the last of one of them is in it."""
    own, *theirs = (each.snapshots[:, :MIN_SAMPLES, 0] for each in (run, *others))
    last = -math.ceil(MIN_SAMPLES / own.shape[1])  # several snapshots, if they are very short
    searches = (
        [own[last:].ravel(), *(each.ravel() for each in theirs)],
        [own.ravel(), *(each[last:].ravel() for each in theirs)],
    )
    return any(first == 0 for signals in searches for first, _ in find_copies(signals))


def _landmarks(signal: np.ndarray) -> pd.DataFrame:
    """Where the signal changes direction, in runs of 64 samples; no gain or offset changes that.

    One run in 64 is kept, chosen by its content, so that a trimmed copy keeps the same ones.
    """
    rising = signal[1:] > signal[:-1]
    patterns = rising[1:] != rising[:-1]
    for width in (1, 2, 4, 8, 16, 32):
        patterns = patterns.astype(f"uint{max(8, 2 * width)}")  # narrow types are faster
        patterns = patterns[:-width] | (patterns[width:] << width)
    mixed = patterns * np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
    kept = np.flatnonzero(mixed >> np.uint64(58) == 1)
    marks = pd.DataFrame({"pattern": patterns[kept], "position": kept})
    return marks.drop_duplicates("pattern")


def _overlap(first: np.ndarray, second: np.ndarray) -> bool:
    shared = min(len(first), len(second), 100_000)
    if shared < _LEAST_OVERLAP:
        return False
    steps = np.diff(np.array([first[:shared], second[:shared]], dtype=float))
    # Two recordings of one strong tone correlate too, but their noise is not in phase.
    spectra = np.fft.rfft(steps * np.hanning(shared - 1))
    in_phase = np.cos(np.angle(spectra[0] * spectra[1].conj())).mean()
    return abs(np.corrcoef(steps)[0, 1]) > SAME and abs(in_phase) > 0.3
