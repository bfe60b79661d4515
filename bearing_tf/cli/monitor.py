"""`bearing-tf monitor` and `bearing-tf train-monitor`."""

import argparse
import json
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from bearing_tf.cli.common import (
    Commands,
    add_command,
    add_reader_options,
    count,
    figure_path,
    model_path,
    note,
    positive,
    printable,
    show,
)
from bearing_tf.cli.files import add_machine_options, add_report, defaults_of

if TYPE_CHECKING:
    from bearing_tf.rul.monitor import FolderMonitor, Report


def register(commands: Commands) -> None:
    parser = add_command(commands, "monitor", monitor)
    parser.add_argument(
        "folder", help="one file for each snapshot; or a pattern, as 'pump/ch1_*.csv'"
    )
    add_machine_options(parser)
    parser.add_argument("--interval", type=positive, metavar="S", help="seconds between snapshots")
    parser.add_argument("--model", metavar="FILE", help="from train-monitor (the shipped one)")
    parser.add_argument(
        "--healthy",
        type=_period,
        metavar="FIRST:LAST",
        help="snapshots that you know to be healthy",
    )
    parser.add_argument(
        "--accept",
        type=_period,
        action="append",
        default=[],
        metavar="FIRST:LAST",
        help="further healthy snapshots, as at another load, which join the baseline",
    )
    parser.add_argument(
        "--reset-at",
        type=count,
        action="append",
        default=[],
        metavar="N",
        help="the first snapshot after a repair",
    )
    parser.add_argument("--follow", action="store_true", help="wait for new files; Ctrl-C ends it")
    parser.add_argument("--state", metavar="FILE", help="keep the state here, and resume from it")
    parser.add_argument(
        "--plot", type=figure_path, metavar="FILE", help="draw the result, as PNG, PDF or SVG"
    )
    add_report(parser, "write a page with each channel's state and trends")

    parser = add_command(commands, "train-monitor", train_monitor)
    parser.add_argument("folders", nargs="*", help="runs to failure; by default PRONOSTIA's 17")
    add_reader_options(parser)
    parser.add_argument("--interval", type=positive, metavar="S", help="seconds between snapshots")
    parser.add_argument("--output", type=model_path, required=True, metavar="FILE.keras")
    parser.add_argument("--seed", type=int, default=0)


def _period(text: str) -> tuple[int, int]:
    first, _, last = text.partition(":")
    if not (first.isdecimal() and last.isdecimal()):
        raise argparse.ArgumentTypeError(f"must be two snapshot numbers such as 0:50, not {text!r}")
    return int(first), int(last)


def monitor(args: Namespace) -> None:
    """Follow a running bearing through a folder of snapshots, and say whether it is degrading."""
    machine = defaults_of(args).metadata()
    if bool(machine["shaft_rpm"]) != bool(machine["orders"]):
        raise ValueError("To name a fault, give both --rpm and --bearing, --orders or --geometry.")
    from bearing_tf.rul.monitor import FolderMonitor

    folder = FolderMonitor(
        args.folder,
        columns=args.columns,
        sample_rate_hz=args.sample_rate,
        interval_s=args.interval,
        healthy=args.healthy,
        model=args.model,
        reset_at=args.reset_at,
        state=args.state,
        follow=args.follow,
        notify=note,
        accepted=args.accept,
        shaft_rpm=machine["shaft_rpm"],
        orders=machine["orders"],
    )
    args.unit, output = machine["unit"], _Output(args, folder)
    if args.follow:
        folder.on_idle = output.sum_up
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(*[KeyboardInterrupt] * args.follow):
            for file, report in folder.rows():
                output.add(file, report)
    finally:
        if args.json and (output.count or args.follow):
            output.print("]\n" if output.count else "[]\n")
    output.sum_up()


class _Output:
    """JSON rows as they come; or a summary, after which a follower prints each new row."""

    def __init__(self, args: Namespace, folder: FolderMonitor) -> None:
        self.args, self.folder, self.count, self.summed_up = args, folder, 0, 0
        self.rows: list[tuple[str | None, Report]] = []

    @property
    def needs_rows(self) -> bool:
        return self.args.plot or self.args.report or not (self.args.json or self.summed_up)

    def print(self, text: str) -> None:
        """If a reader such as `head` has seen enough, the plot and the page are still to be written."""
        try:
            print(text, end="", flush=self.args.follow)
        except BrokenPipeError:
            if not (self.args.plot or self.args.report):
                raise
            sys.stdout = None

    def add(self, file: str | None, report: Report) -> None:
        report = report._replace(evidence=printable(report.evidence))
        if self.args.json:
            channels = [each._asdict() for each in report.channels]
            row = json.dumps(report._asdict() | {"channels": channels, "file": file})
            self.print(f",\n{row}" if self.count else f"[{row}")
        elif self.summed_up:
            from bearing_tf.plots.history import when

            self.print(
                f"{report.snapshot:8}  {when(report)}  {report.state:9}  {report.evidence}\n"
            )
        self.rows += [(file, report)] * bool(self.needs_rows)
        self.count += 1

    def sum_up(self) -> None:
        """Print the summary once, and write the plot and the page whenever there is a new row."""
        if self.folder.monitor and self.count > self.summed_up and self.needs_rows:
            from bearing_tf.cli.monitor_summary import sum_up  # pandas is slow to import

            prints = not (self.args.json or self.summed_up)
            sum_up(self.args, self.folder.monitor, self.rows, prints)
            self.summed_up = self.count


def train_monitor(args: Namespace) -> None:
    """Train a model for `monitor --model` on three or more runs that ended in failure."""
    from bearing_tf.datasets import load_run
    from bearing_tf.experiments.monitoring import load_lives
    from bearing_tf.layers import save_model
    from bearing_tf.rul.monitor import label_lives, train_monitor_model

    options = {"sample_rate_hz": args.sample_rate, "interval_s": args.interval}
    runs = [load_run(folder, columns=args.columns, **options) for folder in args.folders]
    for problem in (problem for run in runs for problem in run.problems):
        note(f"Left out: {problem}")
    lives = label_lives(runs, args.seed) if runs else list(load_lives().values())
    save_model(train_monitor_model(lives, args.seed), args.output)
    rows = [
        (printable(life.run.name), float(life.onset_s), float(life.run.end_s)) for life in lives
    ]
    show(args, [dict(zip(("run", "onset_s", "end_s"), row, strict=True)) for row in rows])
    note(f"Saved {args.output}")
