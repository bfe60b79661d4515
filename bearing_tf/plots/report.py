"""The report of `diagnose`: which machines need attention, why and by when; then the evidence."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from bearing_tf.diagnosis.envelope import Diagnosis
from bearing_tf.diagnosis.envelope.status import STATUSES
from bearing_tf.diagnosis.envelope.survey import Result, plain_name
from bearing_tf.plots import page
from bearing_tf.plots.envelope import plot_diagnosis
from bearing_tf.signals import BEARINGS, Recording

_DEADLINES = ("Now", "Within a week", "Within two weeks", "Within a month", "Next routine round")


class Item(NamedTuple):
    """One channel's part of the page.

    Attributes:
        row: The row that `bearing-tf diagnose --json` prints for it.
        day: When it was recorded, if that is known.
        is_latest: Whether it is the sensor's latest recording, on which the machine's status rests.
        machine: Its machine's name, or else its bearing's if that has a history.
        assumed: The speed, geometry and rate that it was judged with.
        picture: From `page.picture`; only a latest recording that could be judged has one.
    """

    row: dict[str, Any]
    day: date | None
    is_latest: bool
    machine: str | None
    assumed: str = ""
    picture: str = ""


def report_item(result: Result, row: dict[str, Any]) -> Item:
    """Draw the figure now, so that the recording need not be kept."""
    recorded_at = result.entry.recorded_at()
    machine = result.entry.machine or (result.entry.bearing_id if recorded_at else None)
    item = Item(row, recorded_at.date() if recorded_at else None, result.is_latest, machine)
    if not (result.recording and result.diagnosis and result.is_latest):
        return item
    picture = _picture(result.recording, result.diagnosis)
    return item._replace(assumed=_assumed(result.recording), picture=picture)


def report_page(items: Sequence[Item]) -> str:
    """The page, with one row for each machine and the most urgent first."""
    by_name: dict[str, list[Item]] = {}
    for item in items:
        by_name.setdefault(plain_name(item.machine) or item.row["file"], []).append(item)
    machines = sorted(map(_Machine, by_name.values()), key=lambda each: _urgency(each.worst))
    statuses = [each.worst["status"] for each in machines]
    values = {"machines": machines, "last_day": _last_day(items)}
    return page.render("diagnose.html", "Bearing condition report", statuses, **values)


class _Machine:
    """All the recordings of one machine. Its status is the worst of its sensors' latest."""

    def __init__(self, items: list[Item]) -> None:
        self.name: str = items[0].machine or items[0].row["file"]
        self.history = sorted(items, key=lambda each: each.day or date.min)
        latest = [each for each in items if each.is_latest]
        judged = [each for each in items if each.day and "error" not in each.row]
        if any("error" in each.row for each in latest):  # an alert outlasts a lost recording
            day = _last_day(judged)
            latest += [each for each in judged if each.day == day and not each.is_latest]
        self.latest = sorted(latest, key=lambda each: _urgency(each.row))
        self.worst = self.latest[0].row
        self.deadline, self.trend = _DEADLINES[_deadline(self.worst)], self._trend()

    def summary(self) -> str:
        """It names the channel and the day where the other sensors' differ."""
        worst, day, remarks = self.worst, self.latest[0].day, []
        if worst["channel"] and len({each.row["channel"] for each in self.latest}) > 1:
            remarks.append(f"channel {worst['channel']}")
        if day and day != _last_day(self.history):
            remarks.append(f"last measured on {page.day(day)}")
        where = f" ({', '.join(remarks)})" if remarks and worst["status"] != "normal" else ""
        faulty = ". The baseline already shows damage" * bool(worst.get("baseline_faults"))
        return f"{worst['summary']}{where}{faulty}."

    def _trend(self) -> tuple[list, date, float] | None:
        """The points of a small line, with its last day and rise.

        It goes through the greatest rise on each day, from 0 dB on the baseline's own. Its scale spans
        at least 20 dB, so that scatter looks flat.
        """
        baselines = {each.row["baseline"] for each in self.history}
        rises: dict[date, float] = {}
        for row, day, *_ in self.history:
            rise = 0.0 if row["file"] in baselines and not row["baseline"] else _rise_db(row)
            if day and rise is not None:
                rises[day] = max(rise, rises.get(day, rise))
        if len(rises) < 2 or self.worst.get("zone") in ("C", "D"):  # it would not show that cause
            return None
        days, levels_db = [each.toordinal() for each in rises], list(rises.values())
        xs, low = np.interp(days, [days[0], days[-1]], [3, 77]), min(0, *levels_db)
        ys = np.interp(levels_db, [low, max(low + 20, *levels_db)], [21, 3])
        return np.c_[xs, ys].round().tolist(), max(rises), levels_db[-1]


def _last_day(items: Sequence[Item]) -> date | None:
    return max((each.day for each in items if each.day), default=None)


def _deadline(row: dict[str, Any]) -> int:
    """An index into `_DEADLINES`."""
    if row["status"] != "alert":
        return 3 if row["status"] == "check" else 4
    return 0 if row["zone"] == "D" else 1 if row["faults"] else 2


def _urgency(row: dict[str, Any]) -> tuple:
    """By status and deadline; then by the zone, the rise over the baseline, and the impacts."""
    severities = "ABCD".find(row.get("zone") or "A"), _rise_db(row), row.get("strength_db")
    return STATUSES.index(row["status"]), _deadline(row), *(-(each or 0) for each in severities)


def _rise_db(row: dict[str, Any]) -> float | None:
    if row.get("floor_rise_db") is None:
        return None
    return max(row["floor_rise_db"], row["lines_rise_db"])


def _picture(recording: Recording, found: Diagnosis) -> str:
    figure = Figure((5.2, 4.4), dpi=120)
    figure.subplots_adjust(left=0.13, right=0.98, top=0.94, hspace=0.6, wspace=0.45)
    grid = figure.add_gridspec(2, 2, height_ratios=[3, 2])
    axes = [figure.add_subplot(place) for place in (grid[1, 0], grid[1, 1], grid[0, :])]
    for ax in plot_diagnosis(recording, found, axes):
        ax.locator_params(nbins=4)
        ax.set_title(ax.get_title(), y=1)  # or Matplotlib lays out every tick once more to place it
    axes[2].set_title("Envelope spectrum: how often impacts repeat", y=1)
    return page.picture(figure)


def _assumed(recording: Recording) -> str:
    geometry = "no geometry"
    if orders := recording.orders:
        geometry = "orders BPFO {:.3f}, BPFI {:.3f}, BSF {:.3f}, FTF {:.3f}".format(*orders)
        geometry += "".join(f" ({name})" for name, known in BEARINGS.items() if known == orders)
    unit = f" in {recording.unit}" if recording.unit else ""
    rate = f"{recording.sample_rate_hz:,g} samples a second{unit}"
    return f"{recording.shaft_rpm:,g} rpm; {geometry}; {rate}"
