"""`bearing-tf reproduce`."""

from argparse import Namespace
from pathlib import Path

from bearing_tf.cli.common import (
    Commands,
    add_command,
    add_repeats,
    count,
    names,
    note,
    output_ending,
    output_folder,
    processes,
    show,
)


def register(commands: Commands) -> None:
    parser = commands.add_parser("reproduce", help="Rerun the papers' experiments.")
    experiments = parser.add_subparsers(required=True, metavar="EXPERIMENT")

    add_repeats(add_command(experiments, "onsets", onsets))

    parser = add_repeats(add_command(experiments, "rul", rul))
    parser.add_argument("--case", required=True, choices=["1", "2", "validation", "all"])
    parser.add_argument(
        "--method",
        type=names,
        action="extend",
        help="tr-cnn, cnn, svr, hi, rank, constant, clock (the default seven); "
        "tr-cnn-shrinkage, rank-shrinkage (with our shrinkage towards 0.5); "
        "tr-cnn-raw (on waveforms), tr-cnn-paper (the paper's schedule); no-regression, "
        "no-classification, no-mmd, no-regularization",
    )

    parser = add_repeats(add_command(experiments, "diagnosis", diagnosis))
    for name, load in (("--source", 1), ("--target", 2)):
        parser.add_argument(name, type=int, choices=range(4), default=load, help=f"HP ({load})")
    parser.add_argument(
        "--method",
        type=names,
        action="extend",
        help="elastic-net-lstm, bn-lstm, lstm, gru, bi-lstm (all)",
    )
    parser.add_argument("--shots", type=count, default=10, help="target labels a class (10)")
    parser.add_argument("--front-end", choices=["spectrum", "raw"], default="spectrum")

    parser = add_command(experiments, "envelope-classifier", envelope_classifier)
    parser.add_argument(
        "--output", type=output_ending(".npz"), default="classifier.npz", metavar="FILE.npz"
    )
    parser.add_argument("--jobs", type=count, default=2, help="processes to use (2)")

    parser = add_command(experiments, "table", table)
    parser.add_argument("name", nargs="+", help="such as rul or rul-tuning, or all")
    parser.add_argument(
        "--output",
        type=output_folder,
        default=".",
        metavar="FOLDER",
        help="where to write NAME.csv",
    )
    parser.add_argument("--jobs", type=count, default=2, help="processes to use (2)")


def onsets(args: Namespace) -> None:
    """Find the incipient-fault points of the 17 PRONOSTIA runs (stage 1)."""
    from bearing_tf.experiments.rul import benchmark_onsets

    with processes(args.jobs):
        found = benchmark_onsets(range(args.seeds), simulated=args.simulated)
    rows = found.groupby(["bearing", "role"], sort=False, as_index=False).agg(
        onset_s=("onset_s", "median"),
        earliest_s=("onset_s", "min"),
        latest_s=("onset_s", "max"),
        seeds_without_onset=("onset_s", lambda values: values.isna().sum()),
        table_onset_s=("table_onset_s", "first"),
    )
    show(args, rows)


def rul(args: Namespace) -> None:
    """Predict remaining life on one of the TR-CNN paper's cases, beside baseline methods."""
    import pandas as pd

    from bearing_tf.experiments import rul as protocol
    from bearing_tf.results import summarise

    groups = {"validation": protocol.VALIDATION, "all": protocol.ALL_TARGETS}
    targets = groups.get(args.case) or [protocol.TARGETS[int(args.case)]]
    cases = protocol.load_cases(targets, simulated=args.simulated)
    with processes(args.jobs):
        rows = protocol.compare(cases, args.method or protocol.MAIN_METHODS, range(args.seeds))
    scores = ["mse_full", "mse_degradation", "mse_full_ungated", "mse_degradation_ungated"]
    readable = summarise(rows, ["bearing", "method"], scores)
    readable["seconds"] = rows.groupby(["bearing", "method"]).seconds.median().round(1)
    note(f"Median (least to most) over {args.seeds} seed(s).")
    if args.case in groups:
        note("The settings were chosen on the bearings other than 2_1 and 3_2.")
        means = (
            rows.groupby(["method", "seed"], sort=False)[scores].mean(skipna=False).reset_index()
        )
        means = means.assign(bearing="mean", diverged=means.mse_full.isna())
        summary = summarise(means, ["bearing", "method"], scores)
        readable = pd.concat([readable, summary]).astype(object).fillna("")
    show(args, rows.drop(columns="prediction"), readable.reset_index())


def diagnosis(args: Namespace) -> None:
    """Move a ten-class CWRU classifier to another load with a few labelled windows."""
    from sklearn.model_selection import ParameterGrid

    from bearing_tf.diagnosis.classifier import MODELS
    from bearing_tf.experiments.diagnosis import load_domains, transfer, tuned
    from bearing_tf.experiments.sweep import sweep
    from bearing_tf.results import summarise

    if args.source == args.target:
        raise ValueError("--source and --target must be different loads.")
    models = [tuned(name).model for name in args.method or MODELS]  # refuses a typo at once
    shared = {name: [getattr(args, name)] for name in ("source", "target", "shots", "front_end")}
    grid = ParameterGrid({"model": models, "seed": range(args.seeds)} | shared)
    domains = load_domains([args.source, args.target], simulated=args.simulated)
    with processes(args.jobs):
        rows = sweep(transfer, domains, grid)
    rows.insert(0, "data", "simulated" if args.simulated else "CWRU")
    readable = summarise(rows, ["data", "method"], ["accuracy_before", "accuracy", "loss"])
    readable["seconds"] = rows.groupby(["data", "method"]).seconds.median().round(1)
    note(f"Median (least to most) over {args.seeds} seed(s); `before` is before fine-tuning.")
    show(args, rows, readable.reset_index())


def envelope_classifier(args: Namespace) -> None:
    """Fit the classifier of `diagnose` again, on simulated machines and four public data sets."""
    import pandas as pd

    from bearing_tf.experiments.baseline_pairs import pronostia_rises, rises
    from bearing_tf.experiments.envelope_fitting import fit_classifier
    from bearing_tf.experiments.judge_cases import load_rigs, real_cases, simulated_cases

    rigs = load_rigs()
    pairs = pd.concat([pronostia_rises(), rises(rigs)])
    with processes(args.jobs):
        cases = pd.concat([simulated_cases(), real_cases(rigs)], ignore_index=True)
    fitted = fit_classifier(cases, pairs)
    fitted.save(args.output)
    show(args, [{"path": args.output} | fitted.thresholds._asdict()])


def table(args: Namespace) -> None:
    """Make many-seed tables again. An interrupted one resumes."""
    from bearing_tf.experiments.tables import TABLES
    from bearing_tf.storage import atomic_path

    wanted = list(TABLES) if args.name == ["all"] else args.name
    if unknown := set(wanted) - set(TABLES):
        raise ValueError(f"No table {unknown.pop()!r}; choose from {', '.join(TABLES)}, or all.")
    written = []
    for name in wanted:
        note(f"Making {name}")
        path = Path(args.output) / f"{name}.csv"
        with processes(args.jobs), atomic_path(path) as scratch:
            TABLES[name]().to_csv(scratch, index=False, float_format="%.6g")
        written.append({"table": name, "path": str(path)})
    show(args, written)
