"""What `bearing-tf monitor` prints and writes."""

import json
from argparse import Namespace
from dataclasses import dataclass, field

import pandas as pd

from bearing_tf.cli.common import note, printable, save_figure, show
from bearing_tf.datasets import read_recordings
from bearing_tf.datasets.files.timeline import folder_of
from bearing_tf.datasets.public.snapshots import CHANNELS, SNAPSHOT_NAME
from bearing_tf.plots import history, plot_monitor
from bearing_tf.plots.monitor_report import monitor_page
from bearing_tf.rul.monitor import FolderMonitor, Report
from bearing_tf.rul.monitor.monitor import NOT_ESTIMATED
from bearing_tf.storage import atomic_path

_CHANGES = 10  # the most that are printed


@dataclass
class Output:
    """JSON rows as they come; or a summary, after which a follower prints each new row."""

    args: Namespace
    folder: FolderMonitor
    unit: str | None
    reports: list[Report] = field(default_factory=list)
    readable_file: str | None = None
    count: int = 0
    summed_up: int = 0

    def add(self, file: str | None, report: Report) -> None:
        args, report = self.args, report._replace(evidence=printable(report.evidence))
        if args.json:
            channels = [each._asdict() for each in report.channels]
            row = json.dumps(report._asdict() | {"channels": channels, "file": file})
            print(",\n" if self.count else "[", row, sep="", end="", flush=args.follow)
        elif self.summed_up:
            when = history.when(report)
            print(f"{report.snapshot:8}  {when}  {report.state:9}  {report.evidence}", flush=True)
        if args.plot or args.report or not (args.json or self.summed_up):
            self.reports.append(report)
        self.readable_file = file if file and report.state != "no-data" else self.readable_file
        self.count += 1

    def close(self) -> None:
        if self.args.json and (self.count or self.args.follow):
            print("]" if self.count else "[]")

    def sum_up(self) -> None:
        """Print the summary once, and write the plot and the page whenever there is a new row."""
        args, monitor = self.args, self.folder.monitor
        prints = not (args.json or self.summed_up)
        if not monitor or self.count == self.summed_up or not (prints or args.plot or args.report):
            return
        self.summed_up, reports = self.count, pd.DataFrame(self.reports)
        # The summary itself says why there is no estimate.
        reports["evidence"] = reports.evidence.str.partition(f"; {NOT_ESTIMATED}")[0]
        histories = history.channel_histories(reports)
        channels = self._channels(len(histories))
        life = history.remaining_life(self.reports[-1], monitor.why_not_estimated)
        if prints:
            self._print(reports, histories, channels, life)
        if args.plot:
            names = [name.replace("$", r"\$") for name, _ in channels]
            save_figure(plot_monitor(reports, names=names)[0], args.plot)
        if args.report:
            title = f"Bearing monitor: {printable(folder_of(args.folder).resolve().name)}"
            with atomic_path(args.report) as scratch:
                scratch.write_text(monitor_page(title, reports, channels, life), encoding="utf-8")

    def _print(
        self, reports: pd.DataFrame, histories: list[pd.DataFrame], channels: list, life: str
    ) -> None:
        rows = [
            {"channel": name} | history.summarise(each, unit)._asdict()
            for each, (name, unit) in zip(histories, channels, strict=True)
        ]
        show(self.args, pd.DataFrame(rows).replace("", None))
        last, changes = reports.iloc[-1], history.changes(reports)
        print(f"\nLatest ({history.when(last)}): {last.evidence}.")
        print(life)
        which = f"last {_CHANGES} of {len(changes)} " * (len(changes) > _CHANGES)
        print(f"\nThe {which}changes of state; --json gives all {len(reports):,} snapshots:")
        changes = changes.tail(_CHANGES)
        changes = changes.assign(time=changes.apply(history.when, axis=1))
        show(self.args, changes[["snapshot", "time", "state", "evidence"]])
        print(end="", flush=True)

    def _channels(self, count: int) -> list[tuple[str, str | None]]:
        """Each one's name and unit. The name starts with the number that the evidence uses."""
        folder, file, found = self.folder, self.readable_file or "", []
        assert folder.monitor
        try:
            found = read_recordings(
                folder_of(folder.folder) / file,
                columns=folder.columns,
                sample_rate_hz=folder.monitor.sample_rate_hz,
                checked=False,
                unit=self.unit,
            )
        except (OSError, ValueError) as error:
            if file:
                note(f"The channels' names and units are not shown, because {error}.")
        if len(found) != count:
            return [(str(at), None) for at in range(count)]
        is_pronostia = SNAPSHOT_NAME.fullmatch(file) and found[0].channel in CHANNELS
        return [
            (
                str(at) if each.channel in (None, str(at)) else f"{at}: {printable(each.channel)}",
                "g" if is_pronostia else each.unit,
            )
            for at, each in enumerate(found)
        ]
