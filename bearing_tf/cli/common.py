"""What the subcommands share: argument types and output."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Commands = Any  # what `add_subparsers` returns has no public name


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
        "--sample-rate", type=positive, metavar="HZ", help="if the files do not tell"
    )
    parser.add_argument("--columns", type=names, metavar="C", help="names, or numbers from 0")


def model_path(text: str) -> str:
    if not text.endswith(".keras"):
        raise argparse.ArgumentTypeError(f"must end in .keras, not {text!r}")
    return text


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


def note(message: str) -> None:
    """Say something that is not the result."""
    print(message, file=sys.stderr)


def show(
    args: argparse.Namespace, rows: pd.DataFrame, readable: pd.DataFrame | None = None
) -> None:
    """Print the rows as JSON, or their readable form as a table."""
    if args.json:
        print(rows.to_json(orient="records"))
    else:
        table = rows if readable is None else readable
        cells = [list(table.columns), *table.astype(object).where(table.notna(), "-").to_numpy()]
        widths = [max(len(str(cell)) for cell in column) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.ljust, map(str, row), widths)).rstrip())


def save_figure(ax: Axes, path: str) -> None:
    from bearing_tf.storage import atomic_path

    with atomic_path(path) as scratch:
        ax.figure.figure.savefig(scratch, dpi=110, format=scratch.suffix[1:] or "png")
