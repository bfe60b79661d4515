"""The summary, the plot and the page of `bearing-tf monitor`."""

from argparse import Namespace

import pandas as pd

from bearing_tf import plots
from bearing_tf.cli.common import note, printable, save_figure, show, write_text
from bearing_tf.datasets import read_recordings
from bearing_tf.datasets.files.timeline import folder_of
from bearing_tf.datasets.public.snapshots import CHANNELS, SNAPSHOT_NAME
from bearing_tf.plots import history
from bearing_tf.rul.monitor import Monitor, Report
from bearing_tf.rul.monitor.monitor import NOT_ESTIMATED

_CHANGES = 10  # the most that are printed


def sum_up(
    args: Namespace, monitor: Monitor, rows: list[tuple[str | None, Report]], prints: bool
) -> None:
    """Write the plot and the page that were asked for, and print the summary if `prints`."""
    reports = pd.DataFrame([report for _, report in rows])
    # The summary itself says why there is no estimate.
    reports["evidence"] = reports.evidence.str.partition(f"; {NOT_ESTIMATED}")[0]
    histories = history.channel_histories(reports)
    file = next((file for file, each in reversed(rows) if file and each.state != "no-data"), "")
    channels = _channels(args, file, monitor.sample_rate_hz, len(histories))
    reports["evidence"] = reports.evidence.str.replace(
        r"channel (\d+):", lambda found: f"channel {channels[int(found[1])][0]}:", regex=True
    )
    life = history.remaining_life(rows[-1][1], monitor.why_not_estimated)
    if args.plot:
        names = [name.replace("$", r"\$") for name, _ in channels]
        save_figure(plots.plot_monitor(reports, names=names)[0], args.plot)
    if args.report:
        from bearing_tf.plots.monitor_report import monitor_page

        title = f"Bearing monitor: {printable(folder_of(args.folder).resolve().name)}"
        write_text(args.report, monitor_page(title, reports, channels, life))
    if prints:  # last, since a reader such as `head` can end the command
        _print(args, reports, histories, channels, life)


def _print(
    args: Namespace, reports: pd.DataFrame, histories: list, channels: list, life: str
) -> None:
    rows = [
        {"channel": name} | history.summarise(each, unit)._asdict()
        for each, (name, unit) in zip(histories, channels, strict=True)
    ]
    show(args, pd.DataFrame(rows).replace("", None))
    last, changes = reports.iloc[-1], history.changes(reports)
    print(f"\nLatest ({history.when(last)}): {last.evidence}.\n{life}")
    which = f"last {_CHANGES} of {len(changes)} " * (len(changes) > _CHANGES)
    print(f"\nThe {which}changes of state; --json gives all {len(reports):,} rows:")
    changes = changes.tail(_CHANGES)
    changes = changes.assign(time=changes.apply(history.when, axis=1))
    show(args, changes[["snapshot", "time", "state", "evidence"]])
    print(end="", flush=True)


def _channels(
    args: Namespace, file: str, rate_hz: float, count: int
) -> list[tuple[str, str | None]]:
    """Each one's name, as `--columns` takes it, and its unit."""
    options = {"columns": args.columns, "sample_rate_hz": rate_hz, "unit": args.unit}
    try:
        found = (
            read_recordings(folder_of(args.folder) / file, checked=False, **options) if file else []
        )
    except (OSError, ValueError) as error:
        note(f"The channels' names and units are not shown, because {error}.")
        found = []
    if len(found) != count:
        return [(str(at), None) for at in range(count)]
    is_pronostia = SNAPSHOT_NAME.fullmatch(file) and found[0].channel in CHANNELS
    return [(printable(each.channel or "0"), "g" if is_pronostia else each.unit) for each in found]
