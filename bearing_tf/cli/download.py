"""`bearing-tf download`."""

from argparse import Namespace

from bearing_tf.cli.common import Commands, add_command, show


def register(commands: Commands) -> None:
    parser = add_command(commands, "download", download)
    parser.add_argument("data_set", choices=["pronostia", "cwru"], type=str.lower)


def download(args: Namespace) -> None:
    """Fetch a public data set into the data folder; run it again to resume."""
    import pandas as pd

    from bearing_tf import datasets

    path = getattr(datasets, f"fetch_{args.data_set}")()
    show(args, pd.DataFrame([{"data_set": args.data_set, "path": str(path)}]))
