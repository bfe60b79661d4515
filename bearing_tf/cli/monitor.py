"""`bearing-tf monitor` and `bearing-tf train-monitor`."""

import argparse
import signal
from argparse import Namespace
from contextlib import suppress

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
    from bearing_tf.cli.monitor_output import Output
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
    output = Output(args, folder, machine["unit"])
    if args.follow:
        folder.on_idle = output.sum_up
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(*[KeyboardInterrupt] * args.follow):
            for file, report in folder.rows():
                output.add(file, report)
    finally:
        output.close()
    output.sum_up()


def train_monitor(args: Namespace) -> None:
    """Train a model for `monitor --model` on three or more runs that ended in failure."""
    import pandas as pd

    from bearing_tf.datasets import load_run
    from bearing_tf.experiments.monitoring import load_lives
    from bearing_tf.layers import save_model
    from bearing_tf.rul.monitor import label_lives, train_monitor_model

    options = {
        "columns": args.columns,
        "sample_rate_hz": args.sample_rate,
        "interval_s": args.interval,
    }
    runs = [load_run(folder, **options) for folder in args.folders]
    for problem in (problem for run in runs for problem in run.problems):
        note(f"Left out: {problem}")
    lives = label_lives(runs, args.seed) if runs else list(load_lives().values())
    save_model(train_monitor_model(lives, args.seed), args.output)
    rows = [(printable(life.run.name), life.onset_s, life.run.end_s) for life in lives]
    show(args, pd.DataFrame(rows, columns=["run", "onset_s", "end_s"]))
    note(f"Saved {args.output}")
