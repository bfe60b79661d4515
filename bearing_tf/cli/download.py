"""`bearing-tf download` and `bearing-tf pack`."""

from argparse import Namespace

from bearing_tf.cli.common import Commands, add_command, output_folder, show


def register(commands: Commands) -> None:
    parser = add_command(commands, "download", download)
    parser.add_argument(
        "data_set",
        type=lambda text: text.lower().replace("-", "_"),
        help="pronostia, cwru, mfpt, hit_sm, or another name of the package bearing-datasets",
    )
    parser = add_command(commands, "pack", pack)
    parser.add_argument(
        "destination", type=output_folder, help="becomes a data folder for BEARING_TF_DATA"
    )


def download(args: Namespace) -> None:
    """Fetch a public data set into the data folder; run it again to resume."""
    from bearing_tf import datasets

    show(args, [{"data_set": args.data_set, "path": str(datasets.fetch(args.data_set))}])


def pack(args: Namespace) -> None:
    """Copy the data that you have into a few files, for a class to read from a share."""
    from bearing_tf.datasets.public.pack import pack_data

    paths = pack_data(args.destination)
    show(args, [{"path": str(at), "megabytes": round(at.stat().st_size / 1e6)} for at in paths])
