"""A user's folder of snapshots as a `Run`."""

import numpy as np

from bearing_tf.datasets.files import timeline
from bearing_tf.datasets.files.reader import Choice, NeedsOption, check_same_rate, read_channels
from bearing_tf.signals import Run
from bearing_tf.signals.data import LENGTH_TOLERANCE
from bearing_tf.storage import PathLike


def load_run(
    folder: PathLike,
    *,
    columns: Choice = None,
    sample_rate_hz: float | None = None,
    interval_s: float | None = None,
) -> Run:
    """A folder of snapshots as a run. A bad file leaves a gap, and is named in `problems`.

    Args:
        folder: Or a pattern such as `pump/*.csv`.
        columns: The channels, by name or by number from 0.
        sample_rate_hz: Needed if the files do not state it.
        interval_s: Seconds between snapshots; needed if their names hold no dates.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import load_run, make_run
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> for number in range(3):
        ...     np.save(f"snapshot{number}.npy", run.snapshots[number, :, 0])
        >>> load_run("snapshot*.npy", sample_rate_hz=25_600, interval_s=10).snapshots.shape
        (3, 2560, 1)
    """
    paths, times_s, notes, _ = timeline.list_snapshots(folder)
    read, problems = {}, [note.removeprefix("Left out ") for note in notes if "whose date" in note]
    run_hz = sample_rate_hz
    for at, path in enumerate(paths):
        try:
            snapshot, rate_hz = read_channels(path, columns=columns, sample_rate_hz=sample_rate_hz)
            check_same_rate(path, rate_hz, run_hz := run_hz or rate_hz)
            read[at] = snapshot
        except NeedsOption:
            raise
        except (ValueError, OSError) as error:
            problems.append(str(error))
    if not read or not run_hz:
        raise ValueError(f"{folder} holds no readable recording. {' '.join(problems[:1])}")
    if times_s is None:
        interval_s = interval_s or timeline.known_interval_s(paths, run_hz)
        if not interval_s:
            raise ValueError(f"The names in {folder} tell no times; give `interval_s`.")
        names = [path.name for path in paths]
        missing = [timeline.missing_before(name, names[:at]) for at, name in enumerate(names)]
        times_s = list((np.arange(len(names)) + np.cumsum(missing)) * interval_s)
    usual = np.median([len(snapshot) for snapshot in read.values()])
    whole = [at for at in read if len(read[at]) >= (1 - LENGTH_TOLERANCE) * usual]
    problems += [f"{paths[at]} is short" for at in sorted(set(read) - set(whole))]
    samples = min(len(read[at]) for at in whole)
    since_s = np.array(times_s, float) - times_s[0]
    snapshots = np.stack([read[at][:samples] for at in whole])
    return Run(str(folder), snapshots, since_s[whole], run_hz, since_s[-1], tuple(problems))
