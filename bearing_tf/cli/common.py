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
        print((rows if readable is None else readable).to_string(index=False, na_rep="-"))


def save_figure(ax: Axes, path: str) -> None:
    from bearing_tf.storage import atomic_path

    with atomic_path(path) as scratch:
        ax.figure.figure.savefig(scratch, dpi=110, format=scratch.suffix[1:] or "png")
