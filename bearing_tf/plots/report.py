"""The report of `diagnose`: which machines need attention, why and by when; then the evidence."""

from collections.abc import Sequence
from datetime import date
from html import escape
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from bearing_tf.diagnosis.envelope import Diagnosis
from bearing_tf.diagnosis.envelope.status import STATUSES
from bearing_tf.diagnosis.envelope.survey import Result, plain_name
from bearing_tf.plots import page
from bearing_tf.plots.envelope import plot_diagnosis
from bearing_tf.signals import BEARINGS, Recording

_DEADLINES = ("Now", "Within a week", "Within two weeks", "Within a month", "Next routine round")
_HOW_TO_READ = """<h2>How to read this report</h2>
<p class="details"><i>Alert</i> means that the machine needs work or an inspection. <i>Check</i> means
that the measurement does not settle the matter. <i>Normal</i> means that it shows no sign of bearing
damage, or no change since the baseline, which is an earlier recording of the same machine. The times
under “By when” are rules of thumb for each kind of finding; they are no estimate of the life that is
left. The trend is the rise over the baseline of the high-frequency vibration or of the impacts,
whichever is greater. A rise of 6 dB is a doubling, and one of 20 dB is tenfold.</p>
<p class="details">A defect is struck at a rate that the bearing's geometry sets. In the top panel of each
figure it shows as peaks on one set of marked lines. Overall vibration, where the unit is known, is the
RMS velocity from 10 to 1,000 Hz. Its zone is that of ISO 20816-3: A is as new, B may run for good, C for
a limited time, and D does damage. The findings come from a model fitted on simulated machines and
laboratory rigs, so confirm them before you take a machine apart.</p>"""


class Item(NamedTuple):
    """One channel's part of the page.

    Attributes:
        row: The row that `bearing-tf diagnose --json` prints for it.
        day: When it was recorded, if that is known.
        is_latest: Whether it is the sensor's latest recording, on which the machine's status rests.
        machine: Its machine's name, or else its bearing's if that has a history.
        assumed: The speed, geometry and rate that it was judged with.
        picture: As HTML; only a latest recording that could be judged has one.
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
    trends = [each.trend() for each in machines]
    heads = ["Status", "Machine", "Why", "By when", *["Trend"] * any(trends)]
    rows = [
        [
            page.badge(each.worst["status"]),
            f'<a href="#m{at}">{escape(each.name)}</a>',
            escape(each.summary()),
            _DEADLINES[_deadline(each.worst)],
            trend,
        ][: len(heads)]
        for at, (each, trend) in enumerate(zip(machines, trends, strict=True))
    ]
    body = [page.table("summary", heads, rows), _HOW_TO_READ]
    body += [each.section(f"m{at}") for at, each in enumerate(machines)]
    statuses = [each.worst["status"] for each in machines]
    return page.page("Bearing condition report", statuses, _lead(statuses, items), "\n".join(body))


class _Machine:
    """All the recordings of one machine. Its status is the worst of its sensors' latest."""

    def __init__(self, items: list[Item]) -> None:
        self.items = items
        self.name: str = items[0].machine or items[0].row["file"]
        latest = [each for each in items if each.is_latest]
        judged = [each for each in items if each.day and "error" not in each.row]
        if judged and any(
            "error" in each.row for each in latest
        ):  # an alert outlasts a lost recording
            day = max(each.day or date.min for each in judged)
            latest += [each for each in judged if each.day == day and not each.is_latest]
        self.latest = sorted(latest, key=lambda each: _urgency(each.row))
        self.worst = self.latest[0].row

    def summary(self) -> str:
        channel = (
            len({each.row["channel"] for each in self.latest}) > 1
            and self.worst["status"] != "normal"
            and self.worst["channel"]
        )
        where = f" (channel {channel})" if channel else ""
        faulty = ". The baseline already shows damage" * bool(self.worst.get("baseline_faults"))
        return f"{self.worst['summary']}{where}{faulty}."

    def trend(self) -> str:
        """The greatest rise on each day, from 0 dB on the baseline's own."""
        baselines = {each.row["baseline"] for each in self.items}
        rises: dict[date, float] = {}
        for row, day, *_ in sorted(self.items, key=lambda each: each.day or date.min):
            rise = 0.0 if row["file"] in baselines and not row["baseline"] else _rise_db(row)
            if day and rise is not None:
                rises[day] = max(rise, rises.get(day, rise))
        if len(rises) < 2 or self.worst.get("zone") in ("C", "D"):  # it would not show that cause
            return ""
        days, levels_db = list(rises), list(rises.values())
        change = f"{round(levels_db[-1]):+} dB on {page.day(days[-1])}"
        return f"{page.sparkline(days, levels_db)} {change}"

    def section(self, anchor: str) -> str:
        parts = [self._evidence(each, anchor * (not at)) for at, each in enumerate(self.latest)]
        if len(self.latest) < len(self.items):
            heads = [
                "Date",
                "Status",
                "Channel",
                "High frequencies",
                "Impacts",
                "Overall",
                "Finding",
            ]
            rows = [
                [
                    page.day(day) if day else "",
                    page.badge(row["status"]),
                    escape(row["channel"] or ""),
                    _decibels(row.get("floor_rise_db")),
                    _decibels(row.get("lines_rise_db")),
                    _velocity(row),
                    escape(row["summary"]),
                ]
                for row, day, *_ in sorted(self.items, key=lambda each: each.day or date.min)
            ]
            parts += [
                f"<h3>History of {escape(self.name)}</h3>",
                page.table("history", heads, rows),
            ]
        return "\n".join(parts)

    def _evidence(self, item: Item, anchor: str) -> str:
        row = item.row
        details = {
            "File": row["file"],
            "Recorded": item.day and page.day(item.day),
            "Baseline": row["baseline"],
            "Measured speed": row["measured_rpm"] and f"{row['measured_rpm']:,.0f} rpm",
            "Overall vibration": _velocity(row),
            "Settings": item.assumed,
        }
        listed = " ".join(f"{name}: {value}." for name, value in details.items() if value)
        title = ", channel ".join(filter(None, [self.name, row["channel"]]))
        return (
            f"<section{f' id="{anchor}"' * bool(anchor)}><div><h2>{escape(title)}</h2>"
            f"<p>{page.badge(row['status'])} {escape(row['summary'])}.</p>"
            f"<p>{escape(row['reason'].removesuffix(row['action']))}</p>"
            f"<p><i>What to do:</i> {escape(row['action'])}</p>"
            f'<p class="details">{escape(listed)}</p></div>{item.picture}</section>'
        )


def _lead(statuses: list[str], items: Sequence[Item]) -> str:
    alerts, checks = statuses.count("alert"), statuses.count("check")
    machines = f"{len(statuses)} machine{'s' * (len(statuses) > 1)}"
    lead = f"{alerts} of {machines} need{'s' * (1 in (alerts, len(statuses)))} attention"
    if checks:
        lead += f", and {checks} should be checked"
    if days := [each.day for each in items if each.day]:
        lead += f". The latest recording is from {page.day(max(days))}"
    return f"{lead}."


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


def _decibels(rise_db: float | None) -> str:
    return "" if rise_db is None else f"{round(rise_db):+} dB"


def _velocity(row: dict[str, Any]) -> str:
    if row.get("velocity_mm_s") is None:
        return ""
    return f"{row['velocity_mm_s']:.2f} mm/s" + (f", zone {row['zone']}" if row["zone"] else "")


def _picture(recording: Recording, found: Diagnosis) -> str:
    figure = Figure((5.2, 4.4), dpi=120)
    grid = figure.add_gridspec(
        2, 2, height_ratios=[3, 2], left=0.13, right=0.98, top=0.94, hspace=0.6, wspace=0.45
    )
    axes = [figure.add_subplot(place) for place in (grid[1, 0], grid[1, 1], grid[0, :])]
    for ax in plot_diagnosis(recording, found, axes):
        ax.locator_params(nbins=4)
    axes[2].set_title("Envelope spectrum: how often impacts repeat")
    return page.picture(figure, "Envelope spectrum, waveform and spectrum")


def _assumed(recording: Recording) -> str:
    geometry = "no geometry"
    if orders := recording.orders:
        geometry = "orders " + ", ".join(
            f"{k.upper()} {v:.3f}" for k, v in orders._asdict().items()
        )
        geometry += "".join(f" ({name})" for name, known in BEARINGS.items() if known == orders)
    unit = f" in {recording.unit}" if recording.unit else ""
    return (
        f"{recording.shaft_rpm:,g} rpm; {geometry}; "
        f"{recording.sample_rate_hz:,g} samples a second{unit}"
    )
