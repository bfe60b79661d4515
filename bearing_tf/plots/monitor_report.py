"""The report of `monitor`: each channel's state first, and then its trends."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from bearing_tf.diagnosis.envelope.wording import PARTS
from bearing_tf.plots import page
from bearing_tf.plots.history import Summary, changes, channel_histories, summarise, when
from bearing_tf.plots.monitor import plot_channel

_CHANGES = 50  # the most that are listed


def monitor_page(
    title: str, reports: pd.DataFrame, channels: Sequence[tuple[str, str | None]], life: str
) -> str:
    """The page, from the reports, each channel's name and unit, and a sentence on the life left."""
    rows = []
    for history, (name, unit) in zip(channel_histories(reports), channels, strict=True):
        summary = summarise(history, unit)
        shown = {"channel": name, "status": _status(summary), "fault": PARTS.get(summary.fault, "")}
        rows.append(summary._asdict() | shown | {"picture": _picture(history, unit)})
    last, latest = reports.iloc[-1], changes(reports)[::-1].head(_CHANGES)
    listed = latest.assign(when=latest.apply(when, axis=1)).to_dict("records")
    values = {"latest": when(last), "evidence": last.evidence, "life": life, "changes": listed}
    return page.render(
        "monitor.html", title, [row["status"] for row in rows], channels=rows, **values
    )


def _status(summary: Summary) -> str:
    if summary.state == "degrading" or summary.state.endswith("alarm"):
        return "alert"
    return "normal" if summary.state == "healthy" else "check"


def _picture(history: pd.DataFrame, unit: str | None) -> str:
    count = 1 + history.lines_db.notna().any()
    figure = Figure((7, 0.6 + 1.8 * count), dpi=130, layout="constrained")
    plot_channel(history, unit, list(figure.subplots(count, sharex=True, squeeze=False).flat))
    return page.picture(figure)
