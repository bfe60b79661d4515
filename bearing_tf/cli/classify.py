"""`bearing-tf train` and `bearing-tf classify`."""

import os
from argparse import Namespace
from functools import partial

from bearing_tf.cli.common import Commands, add_command, model_path, note, show
from bearing_tf.cli.files import (
    add_files,
    add_machine_options,
    defaults_of,
    judge_files,
    note_strays,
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
        default="spectrum",
        help="envelope needs speed and geometry, and does better on new bearings (spectrum)",
    )
    parser.add_argument("--seed", type=int, default=0)

    parser = add_command(commands, "classify", classify)
    add_files(parser)
    parser.add_argument("--model", required=True, metavar="FILE.keras", help="from train")


def train(args: Namespace) -> None:
    """Train a fault classifier on your labelled recordings, and score it on held-out ones."""
    from bearing_tf.datasets.files.manifest import entries_of_classes, read_manifest

    if os.path.isdir(args.source):
        entries, strays = entries_of_classes(args.source, defaults_of(args))
        note_strays(strays)
    else:
        entries = read_manifest(args.source, defaults_of(args))
    recordings, problems = [], []
    for entry in entries:
        try:
            recordings.append(entry.read())
        except (ValueError, OSError) as error:
            problems.append(str(error))
    if lost := {entry.label for entry in entries} - {each.fault for each in recordings}:
        raise ValueError(f"No recording of the class {lost.pop()!r} can be read: {problems[0]}")
    for problem in problems:
        note(f"Left out: {problem}")

    from bearing_tf.diagnosis.classifier import KIND, classes_of
    from bearing_tf.diagnosis.own_data import train_on
    from bearing_tf.layers.facts import load_model, save_model

    start_from = args.start_from and load_model(args.start_from, KIND)
    model, scores = train_on(
        recordings, start_from=start_from, front_end=args.front_end, seed=args.seed
    )
    save_model(model, args.output)
    if scores.empty:
        note("No score: that takes two recordings (or, if you name them, bearings) of a class.")
    elif scores.held_out_by[0] == "recording":
        note("Bearings are not all named, so this scores recognising the same ones, not new ones.")
    if args.json or not scores.empty:
        show(args, scores, scores.round(3))
    known = classes_of(model)
    if start_from and (dropped := sorted(set(classes_of(start_from)) - set(known))):
        note(f"It has your classes only. To keep {', '.join(dropped)}, add recordings of them.")
    note(
        f"Saved {args.output}, for {', '.join(known)}; trained on all {len(recordings)} recordings."
    )


def classify(args: Namespace) -> int:
    """Label recordings with a model from `train`. It always picks one of its own classes."""
    from bearing_tf.diagnosis import own_data
    from bearing_tf.diagnosis.classifier import KIND
    from bearing_tf.layers.facts import load_model

    judge = partial(own_data.classify, load_model(args.model, KIND))
    return judge_files(args, judge, lambda file, why: {"label": None, "error": why})
