"""Name the fault behind a monitor's alarm. This joins `rul` and `diagnosis`."""

from collections.abc import Iterator

import numpy as np

from bearing_tf.datasets.files.timeline import folder_of
from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.diagnosis.envelope.wording import PARTS
from bearing_tf.rul.monitor import FolderMonitor, Report
from bearing_tf.signals import FAULTS, FaultOrders, Recording
from bearing_tf.signals.quality import flaw


def name_faults(
    folder: FolderMonitor, shaft_rpm: float | None, orders: FaultOrders | None
) -> Iterator[tuple[str | None, Report, str | None]]:
    """The rows of `folder.rows()`, each with the fault that `diagnose` finds under an alarm.

    Args:
        folder: The monitor.
        shaft_rpm, orders: The machine's speed and bearing. Without them no fault is named.

    Yields:
        The file's name, the report, and `inner`, `outer`, `ball` or `None`.

    Example:
        >>> import os
        >>> import numpy as np
        >>> from bearing_tf.alarms import name_faults
        >>> from bearing_tf.datasets import Rig, make_run
        >>> from bearing_tf.rul.monitor import FolderMonitor
        >>> os.mkdir("pump")
        >>> for at, snapshot in enumerate(make_run(30, 240, samples=25_600).snapshots):
        ...     np.save(f"pump/{at}.npy", snapshot)
        >>> rows = name_faults(FolderMonitor("pump", [0, 1], 25_600), 1800, Rig().orders)
        >>> list(rows)[-1][2]
        'outer'
    """
    for file, report in folder.rows():
        fault = None
        if file and report.state == "degrading" and shaft_rpm and orders:
            try:
                snapshot, rate_hz = folder.read(folder_of(folder.folder) / file)
                fault = _loudest_fault(snapshot, rate_hz, shaft_rpm, orders)
                remark = (
                    f"the impacts fit a defect on {PARTS[fault]}" if fault else "no one fault fits"
                )
            except (ValueError, OSError) as error:
                remark = f"no fault can be named, since {error}"
            report = report._replace(evidence=f"{report.evidence}; {remark}")
        yield file, report, fault


def _loudest_fault(
    snapshot: np.ndarray, rate_hz: float, shaft_rpm: float, orders: FaultOrders
) -> str | None:
    live = (channel for channel in snapshot.T if not flaw(channel))
    found = [diagnose(Recording("it", each, rate_hz, shaft_rpm, orders=orders)) for each in live]
    named = [each for each in found if each.verdict in FAULTS]
    return max(named, key=lambda each: each.impact_level).verdict if named else None
