"""What the subcommands share: argument types and output."""

import argparse
import json
import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from bearing_tf.storage import PathLike, atomic_path

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_OPTIONS = {"sample_rate_hz": "--sample-rate", "columns": "--columns", "interval_s": "--interval"}
Commands = Any  # what `add_subparsers` returns has no public name
type Rows = list[dict[str, Any]] | pd.DataFrame


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, without the usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def add_command(commands: Commands, name: str, run: Callable) -> argparse.ArgumentParser:
    """A subcommand with `--json`, whose help is the docstring of `run`."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.add_argument("--json", action="store_true", help="print only a JSON list of rows")
    parser.set_defaults(run=run)
    return parser


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sample-rate", type=positive, metavar="HZ", help="if the files do not state it"
    )
    parser.add_argument("--columns", type=names, metavar="C", help="names, or numbers from 0")


def add_repeats(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--seeds", type=count, default=5, help="how many (5)")
    parser.add_argument("--jobs", type=count, default=1, help="processes to use (1)")
    parser.add_argument("--simulated", action="store_true", help="use simulated stand-ins")
    return parser


def processes(jobs: int) -> AbstractContextManager:
    import joblib

    if jobs > 1:  # the workers inherit these; joblib itself limits only BLAS and OpenMP
        threads = str(max(1, joblib.cpu_count() // jobs))
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", threads)
        os.environ.setdefault("TF_NUM_INTEROP_THREADS", threads)
    return joblib.parallel_config(n_jobs=jobs)


def output_folder(text: str) -> str:
    """A folder that can be written to, or made. This is found out before any work is done."""
    path = Path(text).expanduser().absolute()
    try:
        nearest = next(each for each in (path, *path.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot write in {text}: {error.strerror}") from None
    return os.path.expanduser(text)


def output_ending(*suffixes: str) -> Callable[[str], str]:
    """A file that can be written, with one of these endings, so that no slip overwrites data."""

    def output_file(text: str) -> str:
        path = Path(text).expanduser()
        if path.suffix.lower() not in suffixes or path.suffix == ".KERAS" or path.is_dir():
            raise argparse.ArgumentTypeError(f"must be a file ending in {' or '.join(suffixes)}")
        output_folder(str(path.parent))
        return str(path)

    return output_file


model_path = output_ending(".keras")
figure_path = output_ending(".png", ".pdf", ".svg", ".jpg", ".jpeg")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")
    return int(text)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text!r}")
    return float(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def printable(text: str) -> str:
    """With options in place of Python's arguments, and no bytes of a file name that are not text."""
    for argument, option in _OPTIONS.items():
        text = text.replace(f"`{argument}`", option)
    return text.encode(errors="backslashreplace").decode()


def note(message: str) -> None:
    """Say something that is not the result."""
    print(printable(message), file=sys.stderr)


def show(args: argparse.Namespace, rows: Rows, readable: Rows | None = None) -> None:
    """Print the rows as JSON, or their readable form as a table with a dash for what is missing.

    A list needs no pandas, whose import would be a third of `diagnose`'s time.
    """
    rows = rows if args.json or readable is None else readable
    records = rows if isinstance(rows, list) else json.loads(rows.to_json(orient="records"))
    blank = dict.fromkeys(key for row in records for key in row)
    records = [blank | row for row in records]
    if args.json:
        print(json.dumps(records, separators=(",", ":")))
        return
    lines = [
        blank.keys(),
        *(["-" if x is None else str(x) for x in row.values()] for row in records),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(" ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def filled(rows: list[dict[str, Any]], names: Iterable[str]) -> list[dict[str, Any]]:
    """With those of these columns that any row fills."""
    names = [name for name in names if any(row.get(name) is not None for row in rows)]
    return [{name: row.get(name) for name in names} for row in rows]


def save_figure(ax: Axes, path: str) -> None:
    import matplotlib.pyplot as plt

    with atomic_path(path) as scratch:
        ax.figure.figure.savefig(scratch, dpi=110, format=scratch.suffix[1:].lower())
    plt.close(ax.figure.figure)  # or a follower would keep every figure that it draws


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
