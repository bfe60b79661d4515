"""`bearing-tf monitor` and `bearing-tf train-monitor`."""

import argparse
import json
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
    save_figure,
    show,
)
from bearing_tf.cli.files import add_machine_options, defaults_of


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
    """Report each snapshot's state and remaining life, from the snapshots before it alone."""
    machine = defaults_of(args).metadata()
    if bool(machine["shaft_rpm"]) != bool(machine["orders"]):
        raise ValueError("To name a fault, give both --rpm and --bearing, --orders or --geometry.")
    from bearing_tf.alarms import name_faults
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
    )
    rows = name_faults(folder, machine["shaft_rpm"], machine["orders"])
    if args.follow:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    drawn, printed = [], False
    try:
        with suppress(*[KeyboardInterrupt] * args.follow):
            for file, report, fault in rows:
                row = report._asdict() | {"file": file, "fault": fault}
                row["evidence"] = printable(report.evidence)
                text = json.dumps(row) if args.json else _line(row)
                opening = (",\n" if printed else "[") if args.json else "" if printed else _HEADER
                print(opening + text, end="" if args.json else "\n", flush=args.follow)
                printed = True
                drawn += [report] if args.plot else []
    finally:
        if args.json and (printed or args.follow):
            print("]" if printed else "[]")
    if drawn:
        import pandas as pd

        from bearing_tf.plots import plot_monitor

        save_figure(plot_monitor(pd.DataFrame(drawn))[0], args.plot)


_HEADER = f"snapshot  {'state':9}  relative RUL  {'remaining s (90%)':22}  evidence\n"


def _line(row: dict) -> str:
    relative = "-" if row["relative_rul"] is None else f"{row['relative_rul']:.2f}"
    seconds = "-"
    if row["rul_s"] is not None:
        seconds = f"{row['rul_s']:.0f} ({row['rul_low_s']:.0f} to {row['rul_high_s']:.0f})"
    return f"{row['snapshot']:8}  {row['state']:9}  {relative:>12}  {seconds:22}  {row['evidence']}"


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
