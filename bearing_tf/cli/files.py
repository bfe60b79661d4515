"""What the commands that read single recordings share."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from bearing_tf.cli.common import add_reader_options, note, output_ending, positive, printable

if TYPE_CHECKING:
    from bearing_tf.datasets.files.manifest import Entry
    from bearing_tf.signals import Recording


def add_machine_options(parser: ArgumentParser) -> None:
    add_reader_options(parser)
    parser.add_argument(
        "--rpm", type=positive, metavar="R", help="shaft speed, in revolutions per minute"
    )
    geometry = parser.add_mutually_exclusive_group()
    geometry.add_argument(
        "--bearing", metavar="NUMBER", help="6203, 6205, pronostia, or one in --bearing-table"
    )
    geometry.add_argument(
        "--orders", metavar="BPFO,BPFI,BSF,FTF", help="in multiples of shaft speed"
    )
    geometry.add_argument(
        "--geometry", metavar="BALLS,BALL,PITCH[,DEG]", help="count and diameters"
    )
    parser.add_argument(
        "--bearing-table", metavar="FILE.csv", help="your bearing numbers, with orders or geometry"
    )


def add_report(parser: ArgumentParser, what: str) -> None:
    """A page, and the unit in which it can give levels."""
    parser.add_argument("--unit", help="g, m/s2, mm/s and so on, if the files do not tell")
    html = output_ending(".html", ".htm")
    parser.add_argument("--report", type=html, metavar="FILE.html", help=what)


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="files, folders or patterns")
    parser.add_argument("--manifest", metavar="CSV", help="lists files, each with its own settings")
    add_machine_options(parser)


def defaults_of(args: Namespace) -> Entry:
    from bearing_tf.datasets.files.manifest import Entry

    entry = Entry(
        rpm=args.rpm and f"{args.rpm:f}",
        bearing=args.bearing,
        bearing_table=args.bearing_table,
        orders=args.orders,
        geometry=args.geometry,
        sample_rate=args.sample_rate and f"{args.sample_rate:f}",
        columns=args.columns and ",".join(args.columns),
        signal_unit=getattr(args, "unit", None),
        machine_class=getattr(args, "machine_class", None),
        baseline=getattr(args, "baseline", None),
    )
    entry.metadata()  # a mistake here is said once, not for every file
    return entry


def read(entry: Entry) -> Recording:
    """An entry's one channel, under a name that tables can hold."""
    return replace(entry.read(), name=printable(entry.file))


def note_strays(strays: int) -> None:
    if strays:
        note(f"Left out {strays} file(s) that are not recordings.")


def entries_of(args: Namespace) -> list[Entry]:
    """The files that the arguments name, and then those of the manifest."""
    from bearing_tf.datasets.files.manifest import entries_of_files, read_manifest

    defaults = defaults_of(args)
    entries, strays = entries_of_files(args.files, defaults)
    entries += read_manifest(args.manifest, defaults) if args.manifest else []
    note_strays(strays)
    if not entries:
        raise ValueError("There is no recording to read; name files, a folder or a --manifest.")
    return entries
