"""`bearing-tf train` and `bearing-tf classify`."""

from argparse import Namespace

from bearing_tf.cli.common import Commands, add_command, filled, model_path, note, printable, show
from bearing_tf.cli.files import (
    add_files,
    add_machine_options,
    defaults_of,
    entries_of,
    note_strays,
    read,
)


def register(commands: Commands) -> None:
    parser = add_command(commands, "train", train)
    parser.add_argument("source", help="a manifest CSV, or a folder with a folder for each class")
    add_machine_options(parser)
    parser.add_argument("--output", type=model_path, required=True, metavar="FILE.keras")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--start-from", metavar="FILE.keras", help="fine-tune this model")
    start.add_argument(
        "--front-end",
        choices=["spectrum", "envelope"],
        help="by default envelope, which carries over to other machines, if there is a speed and "
        "a geometry",
    )
    parser.add_argument("--seed", type=int, default=0)

    parser = add_command(commands, "classify", classify)
    add_files(parser)
    parser.add_argument("--model", required=True, metavar="FILE.keras", help="from train")


def train(args: Namespace) -> None:
    """Train a fault classifier on your labelled recordings, and score it on held-out ones."""
    from bearing_tf.datasets.files.manifest import entries_of_source

    entries, strays = entries_of_source(args.source, defaults_of(args))
    note_strays(strays)
    recordings, problems = [], []
    for entry in entries:
        try:
            recordings.append(read(entry))
        except (ValueError, OSError) as error:
            problems.append(str(error))
    if lost := {entry.label for entry in entries} - {each.fault for each in recordings}:
        raise ValueError(f"No recording of the class {lost.pop()!r} can be read: {problems[0]}")
    for problem in problems:
        note(f"Left out: {problem}")

    from bearing_tf.diagnosis.classifier import KIND, classes_of
    from bearing_tf.diagnosis.own_data import train_on
    from bearing_tf.layers import load_model, save_model

    start_from = args.start_from and load_model(args.start_from, KIND)
    model, scores = train_on(
        recordings, start_from=start_from, front_end=args.front_end, seed=args.seed
    )
    save_model(model, args.output)
    if scores.note[0]:
        note(scores.note[0])
    if args.json or scores.held_out.any():
        show(args, scores, scores.drop(columns="note").round(3))
    known = classes_of(model)
    if start_from and (dropped := sorted(set(classes_of(start_from)) - set(known))):
        note(f"It has your classes only. To keep {', '.join(dropped)}, add recordings of them.")
    note(
        f"Saved {args.output}, for {', '.join(known)}; trained on all {len(recordings)} recordings."
    )


def classify(args: Namespace) -> int:
    """Label recordings with a model from `train`, or as `unsure` if unlike all it learned."""
    from bearing_tf.diagnosis import own_data
    from bearing_tf.diagnosis.classifier import KIND
    from bearing_tf.layers import load_model

    model = load_model(args.model, KIND)
    rows = []
    for entry in entries_of(args):
        try:
            found = own_data.classify(model, read(entry))
        except (ValueError, OSError) as error:
            note(f"bearing-tf: {error}")
            found = {"label": None, "error": printable(str(error))}
        rows.append({"file": printable(entry.file)} | found)
    failures = sum("error" in row for row in rows)
    if failures < len(rows):
        show(args, rows, filled(rows, ["file", "label", "agreement", "reason", "error"]))
    return int(failures > 0)
