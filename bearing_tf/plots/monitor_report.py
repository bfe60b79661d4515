"""The report of `monitor`: each channel's state first, and then its trends."""

from collections.abc import Sequence
from html import escape

import pandas as pd
from matplotlib.figure import Figure

from bearing_tf.diagnosis.envelope.wording import PARTS
from bearing_tf.plots import page
from bearing_tf.plots.history import Summary, changes, channel_histories, summarise, when
from bearing_tf.plots.monitor import plot_channel

_CHANGES = 50  # the most that are listed
_HOW_TO_READ = """<h2>How to read this report</h2>
<p class="details"><i>Degrading</i> means that evidence of bearing damage has built up, and that the
machine needs an inspection. <i>Watch</i> means that the vibration has changed, or shows signs that are
not enough for an alarm. <i>No-data</i> means that the latest measurement says nothing about the
bearing. Levels in decibels compare the RMS with the baseline, which is the top of its range while the
machine was taken to be healthy. A rise of 6 dB is a doubling. The growth is the slope of that level
since the state began, or over the last 20 snapshots if that is longer; it is no forecast.</p>"""


def monitor_page(
    title: str, reports: pd.DataFrame, channels: Sequence[tuple[str, str | None]], life: str
) -> str:
    """The page, from the reports, each channel's name and unit, and a sentence on the life left."""
    rows, sections, statuses = [], [], []
    for history, (name, unit) in zip(channel_histories(reports), channels, strict=True):
        summary = summarise(history, unit)
        statuses.append(_status(summary))
        badge = page.badge(statuses[-1], summary.state.capitalize())
        words = summary._replace(fault=PARTS.get(summary.fault, ""))[1:]
        rows.append([badge, escape(name), *map(escape, words)])
        picture = _picture(history, unit)
        sections.append(f"<h3>Channel {escape(name)}</h3><figure>{picture}</figure>")
    last, shown = reports.iloc[-1], changes(reports).tail(_CHANGES)
    listed = [[when(row), row.state, escape(row.evidence)] for _, row in shown[::-1].iterrows()]
    body = [
        page.table("summary", ["State", "Channel", "Since", "Fault", "Level", "Growth"], rows),
        f"<p>The latest evidence: {escape(last.evidence)}.</p><p>{escape(life)}</p>",
        *sections,
        "<h2>The latest changes of state</h2>",
        page.table("history", ["When", "State", "Evidence"], listed),
        _HOW_TO_READ,
    ]
    alerts = statuses.count("alert")
    lead = f"{alerts} of {len(rows)} channel(s) under alarm. The latest snapshot: {when(last)}."
    return page.page(title, statuses, lead, "\n".join(body))


def _status(summary: Summary) -> str:
    if summary.state == "degrading" or summary.state.endswith("alarm"):
        return "alert"
    return "normal" if summary.state == "healthy" else "check"


def _picture(history: pd.DataFrame, unit: str | None) -> str:
    count = 1 + history.lines_db.notna().any()
    figure = Figure((7, 0.6 + 1.8 * count), dpi=130, layout="constrained")
    plot_channel(history, unit, list(figure.subplots(count, sharex=True, squeeze=False).flat))
    return page.picture(figure, "The channel's level and state over time")
