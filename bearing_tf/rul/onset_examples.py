"""What stage 1 reads and learns from: log-spectral ratios.

A log-spectral ratio is a snapshot's log spectrum minus that of the same machine a while before.
The sensor's gain and the machine's own resonances are in both, so they cancel.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from bearing_tf.signals import Run, band_levels, overall_rms
from bearing_tf.signals.spectra import recent_levels

FAULTY_RMS = 2.0  # an RMS level of this many times the usual one is plainly faulty
MARGIN = 30  # snapshots before that are left unlabelled
NORMAL_RISE = 0.4  # the most that a normal example's mean log power may have risen
FAINTEST = 0.7  # the least power that an attenuated fault adds to the median band, as a share


def plain_snapshots(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Which snapshots are plainly normal and which plainly faulty, judged by RMS alone.

    Plainly faulty is the last stretch of a run if it stays `FAULTY_RMS` times above the usual RMS, its
    lower quartile. Plainly normal is what comes `MARGIN` snapshots or more before that.

    Args:
        run: A run to failure.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import plain_snapshots
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> normal, faulty = plain_snapshots(run)
        >>> int(normal.sum()), int(faulty.sum())
        (65, 25)
    """
    level = median_filter(overall_rms(run.snapshots), 5, mode="mirror")
    high = level > FAULTY_RMS * np.quantile(level, 0.25)
    first_faulty = len(run) - high[::-1].argmin()
    index = np.arange(len(run))
    return index < first_faulty - MARGIN, index >= first_faulty


def training_examples(
    runs: Sequence[Run], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `count` log-spectral ratios, half of them faulty, and their labels.

    An incipient fault is a plain one, only fainter. So each faulty example is a normal snapshot
    plus the extra power of a plainly faulty one, attenuated by a random amount.

    Args:
        runs: Runs to failure.
        count: How many examples.
        rng: For the draws.

    Returns:
        The examples, shape `(count, bands, channels)`, and their labels: 1 for faulty, 0 for normal.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul import training_examples
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> training_examples([run], 10, np.random.default_rng(0))[0].shape
        (10, 64, 2)
    """
    normal, extra_power = [], []
    for run in runs:
        levels = band_levels(run.snapshots)
        recent = recent_levels(levels)
        is_normal, is_faulty = plain_snapshots(run)
        ratios = (levels - recent)[is_normal]
        # An isolated impact looks like a fault, except that it does not last. `find_onset` tests that.
        normal.append(ratios[ratios.mean(axis=(1, 2)) < NORMAL_RISE])
        extra_power.append(np.expm1(levels[is_faulty] - recent[is_normal.sum()]).clip(0))
    if not (sum(map(len, normal)) and sum(map(len, extra_power))):
        raise ValueError(
            f"Stage 1 needs a run with over {MARGIN} normal snapshots that ends at {FAULTY_RMS:g} times "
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
