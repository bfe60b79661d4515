"""What stage 1 looks at and learns from: a spectrum, against the same machine a while before."""

import warnings
from collections.abc import Sequence

import numpy as np

from bearing_tf.signals import Run, band_levels, overall_rms
from bearing_tf.signals.features import running_median

MEMORY = 120  # snapshots in the reference; drift much slower than this is not a fault
REFRESH = 10  # snapshots between updates of the reference
LOUD = 2.0  # times the usual RMS is plainly faulty
MARGIN = 30  # snapshots before that are left unlabelled
QUIET = 0.4  # the most that a normal example's mean log power may have risen
FAINTEST = 0.7  # the least power that a faded fault adds to the median band, as a share


def recent_levels(levels: np.ndarray, memory: int = MEMORY) -> np.ndarray:
    """For each snapshot, the median of the `memory` before it. The first few use their own."""
    refresh = min(REFRESH, memory // 4)
    ends = np.maximum(np.arange(0, len(levels), refresh), REFRESH)
    medians = [np.median(levels[max(0, end - memory) : end], axis=0) for end in ends]
    return np.repeat(medians, refresh, axis=0)[: len(levels)]


def until_stopped(run: Run) -> Run:
    """The run without any last snapshots at under half its usual RMS, which a warning names."""
    level = overall_rms(run.snapshots)
    last = np.flatnonzero(level >= np.quantile(level, 0.25) / LOUD)[-1]
    if last == len(run) - 1:
        return run
    warnings.warn(
        f"{run.name} ends with {len(run) - 1 - last} snapshot(s) of a stopped machine, from number "
        f"{last + 1} at {run.times_s[last + 1]:,.0f} s on; they are left out.",
        stacklevel=2,
    )
    return run.until(run.times_s[last])


def plain_snapshots(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Which snapshots are plainly normal and which plainly faulty, judged by RMS alone.

    Plainly faulty is the last stretch of a run if it stays `LOUD` times above the usual RMS, its
    lower quartile. Plainly normal is what comes `MARGIN` snapshots or more before that.
    """
    level = running_median(overall_rms(run.snapshots), 5)
    loud = level > LOUD * np.quantile(level, 0.25)
    first_faulty = len(run) - loud[::-1].argmin()
    index = np.arange(len(run))
    return index < first_faulty - MARGIN, index >= first_faulty


def training_examples(
    runs: Sequence[Run], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `count` contrasts `(count, bands, channels)`, half of them faulty, and their labels.

    An incipient fault is a plain one, only fainter. So each faulty example is a normal snapshot
    plus the extra power of a plainly faulty one, faded by a random amount.
    """
    normal, extra_power = [], []
    for run in runs:
        levels = band_levels(run.snapshots)
        recent = recent_levels(levels)
        is_normal, is_faulty = plain_snapshots(run)
        contrasts = (levels - recent)[is_normal]
        # A knock sounds like a fault. Only by lasting does a fault differ, which `find_onset` tests.
        normal.append(contrasts[contrasts.mean(axis=(1, 2)) < QUIET])
        extra_power.append(np.expm1(levels[is_faulty] - recent[is_normal.sum()]).clip(0))
    if not (sum(map(len, normal)) and sum(map(len, extra_power))):
        raise ValueError(
            f"Stage 1 needs a run with over {MARGIN} normal snapshots that ends at {LOUD:g} times "
            f"its usual RMS or more; none of {', '.join(run.name for run in runs)} does."
        )
    labels = np.arange(count) % 2
    background = rng.choice(np.concatenate(normal), count)
    fault = rng.choice(np.concatenate(extra_power), count)
    least_share = FAINTEST / np.maximum(np.median(fault, axis=(1, 2)), FAINTEST)
    share = labels * least_share ** rng.random(count)  # log-uniform from the least up to 1
    by_channel = rng.lognormal(0, 0.5, (count, 1, fault.shape[-1]))  # sensors differ in gain
    examples = np.log(np.exp(background) + share[:, None, None] * by_channel * fault)
    return examples.astype(np.float32), labels.astype(np.float32)
