"""The `bearing-tf` command. A subcommand imports what it needs only when it runs."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence

from bearing_tf import __version__
from bearing_tf.cli import (
    benchmark,
    check_gpu,
    classify,
    demo,
    diagnose,
    doctor,
    download,
    monitor,
    reproduce,
)
from bearing_tf.cli.common import Parser, note
from bearing_tf.runtime import prepare_tensorflow


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="bearing-tf", description="Transfer learning for bearing health.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    modules = demo, download, reproduce, benchmark, monitor, diagnose, classify, doctor, check_gpu
    for module in modules:
        module.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. A user's mistake becomes one line and a non-zero status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a character of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    args = build_parser().parse_args(argv)
    prepare_tensorflow()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            return args.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stdout = None
        return 0
    except (ValueError, OSError, ModuleNotFoundError) as error:
        note(f"bearing-tf: {error}")
        return 1
    except MemoryError:
        note("bearing-tf: this computer has too little memory for that input; split it")
        return 1
    except KeyboardInterrupt:
        return 130
