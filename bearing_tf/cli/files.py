"""What the commands that read single recordings share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bearing_tf.cli.common import add_reader_options, note, positive, show

if TYPE_CHECKING:
    from bearing_tf.datasets.files.manifest import Entry
    from bearing_tf.signals import Recording


def add_machine_options(parser: ArgumentParser) -> None:
    add_reader_options(parser)
    parser.add_argument("--rpm", type=positive, metavar="R", help="shaft speed, in turns a minute")
    geometry = parser.add_mutually_exclusive_group()
    geometry.add_argument("--bearing", metavar="NUMBER", help="6203, 6205 or pronostia")
    geometry.add_argument(
        "--orders", metavar="BPFO,BPFI,BSF,FTF", help="in multiples of shaft speed"
    )
    geometry.add_argument(
        "--geometry", metavar="BALLS,BALL,PITCH[,DEG]", help="count and diameters"
    )


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="files, folders or patterns")
    parser.add_argument("--manifest", metavar="CSV", help="lists files, each with its own facts")
    add_machine_options(parser)


def defaults_of(args: Namespace) -> Entry:
    from bearing_tf.datasets.files.manifest import Entry

    if args.columns and len(args.columns) > 1:
        raise ValueError("This command reads one channel; give --columns one name or number.")
    entry = Entry(
        rpm=args.rpm and f"{args.rpm:f}",
        bearing=args.bearing,
        orders=args.orders,
        geometry=args.geometry,
        sample_rate=args.sample_rate and f"{args.sample_rate:f}",
        columns=args.columns and args.columns[0],
    )
    entry.fault_orders()  # a mistake here is said once, not for every file
    return entry


def note_strays(strays: int) -> None:
    if strays:
        note(f"Left out {strays} file(s) that are not recordings.")


def judge_files(
    args: Namespace, judge: Callable[[Recording], dict], failed: Callable[[str, str], dict]
) -> int:
    """Print a row for each file. One that cannot be judged is named, and makes the status 1."""
    import pandas as pd

    from bearing_tf.datasets.files.manifest import entries_of_files, read_manifest

    defaults = defaults_of(args)
    entries, strays = entries_of_files(args.files, defaults)
    entries += read_manifest(args.manifest, defaults) if args.manifest else []
    note_strays(strays)
    if not entries:
        raise ValueError("There is no recording to read; name files, a folder or a --manifest.")
    rows: list[dict[str, Any]] = []
    failures = 0
    for entry in entries:
        try:
            row = judge(entry.read())
        except (ValueError, OSError) as error:
            note(f"bearing-tf: {error}")
            row, failures = failed(entry.file, str(error)), failures + 1
        rows.append({"file": entry.file} | row)
    if failures < len(rows):
        show(args, pd.DataFrame(rows))
    return int(failures > 0)
