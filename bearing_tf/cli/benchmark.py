"""`bearing-tf benchmark`."""

import os
import re
from argparse import Namespace

from bearing_tf.cli.common import (
    Commands,
    add_command,
    add_repeats,
    count,
    names,
    note,
    output_folder,
    positive,
    printable,
    processes,
    show,
)
from bearing_tf.cli.files import add_machine_options, defaults_of


def register(commands: Commands) -> None:
    parser = add_repeats(add_command(commands, "benchmark", benchmark))
    parser.add_argument(
        "--source",
        type=_domains,
        action="append",
        required=True,
        metavar="D[,D]",
        help="such as cwru, cwru:0, hit_sm:spectraquest, a manifest or a folder of classes. A list "
        "is trained on together; repeat the option for separate sources",
    )
    parser.add_argument(
        "--target",
        type=_domains,
        action="extend",
        required=True,
        metavar="D[,D]",
        help="likewise; each is a task of its own",
    )
    parser.add_argument(
        "--method",
        type=names,
        action="extend",
        help="source-only, adabn, dan, jan, coral, dann, cdan, dsan, mcd, few-labels (all)",
    )
    parser.add_argument("--backbone", choices=["lstm", "wdcnn", "resnet"], default="lstm")
    parser.add_argument("--input", choices=["spectrum", "envelope", "raw"], default="spectrum")
    parser.add_argument("--classes", type=names, default=[], metavar="C,C", help="keep only these")
    parser.add_argument(
        "--healthy-share", type=positive, metavar="S", help="of the target's windows, such as 0.9"
    )
    parser.add_argument("--epochs", type=count, help="on the source (10; 30 for the raw input)")
    parser.add_argument(
        "--output", type=output_folder, metavar="FOLDER", help="write rows, tables and figures here"
    )
    add_machine_options(parser)


def _domains(text: str) -> list[str]:
    """A path or a collection's query may hold commas of its own."""
    return [text] if os.path.exists(text) else re.split(r"\s*,(?![^\[(]*[\])])\s*", text.strip())


def benchmark(args: Namespace) -> None:
    """Compare methods of transfer between any domains. An interrupted comparison resumes."""
    from bearing_tf import experiments
    from bearing_tf.cli.benchmark_output import summary, write_folder

    tasks = experiments.load_tasks(
        args.source,
        args.target,
        args.input,
        classes=args.classes,
        healthy_share=args.healthy_share,
        defaults=defaults_of(args),
        simulated=args.simulated,
        notify=note,
    )
    methods = list(map(str.lower, args.method or experiments.TRANSFER_METHODS))
    with processes(args.jobs):
        table = experiments.benchmark(
            tasks,
            methods,
            range(args.seeds),
            backbone=args.backbone,
            epochs=args.epochs,
            resume=True,
        )
    table = table.assign(source=table.source.map(printable), target=table.target.map(printable))
    if args.output:  # first, since a reader such as `head` can end the command
        write_folder(args.output, table, tasks)
        note(f"Wrote the rows, predictions, tables and figures to {args.output}")
    cells, caption = summary(table, tasks)
    readable = cells.T.rename_axis(
        "method"
    ).reset_index()  # a terminal is too narrow for the methods
    show(args, table.drop(columns=["prediction", "features"]), readable)
    note(caption)
