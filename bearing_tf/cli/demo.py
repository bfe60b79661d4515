"""`bearing-tf demo`."""

from argparse import Namespace

from bearing_tf.cli.common import Commands, add_command, figure_path, note, save_figure, show


def register(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo)
    parser.add_argument(
        "--figure", type=figure_path, default="demo.png", help="where to save it (demo.png)"
    )


def demo(args: Namespace) -> None:
    """Train and predict on simulated bearings; needs no data."""
    note("Training on three simulated bearings, to predict a fourth at another speed and load.")
    import pandas as pd

    from bearing_tf import plots
    from bearing_tf.experiments import rul
    from bearing_tf.rul.labels import gate
    from bearing_tf.rul.onset import label_runs
    from bearing_tf.rul.scores import mse_scores

    case = rul.make_case()
    problem = label_runs(case.sources, case.target)
    predictions = {
        name: gate(rul.METHODS[name](problem), case.target, problem.target_onset_s)
        for name in ("tr-cnn", "cnn", "clock")
    }
    rows = pd.DataFrame(
        {"bearing": case.target.name, "method": name}
        | mse_scores(prediction, case.target, case.true_onset_s)
        for name, prediction in predictions.items()
    )
    plots.use_style()
    ax = plots.plot_rul(case.target, case.true_onset_s, predictions, zoom=True)
    save_figure(ax, args.figure)
    show(args, rows, rows.round(4))
    note(
        f"Saved {args.figure}. These bearings were simulated. To go on to real ones:\n"
        "  bearing-tf download pronostia\n"
        "  bearing-tf reproduce rul --case 1"
    )
