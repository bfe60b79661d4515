"""`bearing-tf diagnose`."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from bearing_tf.cli.common import Commands, add_command, output_ending, show
from bearing_tf.cli.files import add_files, each_file

if TYPE_CHECKING:
    from bearing_tf.datasets.files.manifest import Entry
    from bearing_tf.diagnosis.envelope import Diagnosis
    from bearing_tf.signals import Recording

_READABLE = ["file", "channel", "verdict", "probability", "velocity_mm_s", "zone", "reason"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "diagnose", diagnose)
    add_files(parser)
    parser.add_argument("--unit", help="g, m/s2, mm/s and so on, if the file does not tell")
    parser.add_argument(
        "--machine-class",
        metavar="CLASS",
        help="for an ISO 20816-3 zone: group1-rigid, group1-flexible, group2-rigid, group2-flexible",
    )
    parser.add_argument(
        "--report",
        type=output_ending(".html", ".htm"),
        metavar="FILE.html",
        help="write a page that shows why",
    )


def diagnose(args: Namespace) -> int:
    """Name the fault in each recording from its speed and geometry; needs no training."""
    if not (args.manifest or args.rpm):
        raise ValueError("Give --rpm, or a --manifest with a column `rpm`.")
    import pandas as pd

    from bearing_tf.diagnosis.envelope import diagnose_channels
    from bearing_tf.storage import atomic_path

    if args.report:
        from bearing_tf.plots import report

    def process(entry: Entry) -> list[tuple[Recording, Diagnosis]]:
        channels = entry.read_channels()
        return list(zip(channels, diagnose_channels(channels), strict=True))

    rows: list[dict[str, Any]] = []
    items = []
    for entry, diagnosed, error in each_file(args, process):
        machine = entry.machine or entry.file
        if error:
            action = "Check the file and the options that it was given."
            row = {"file": entry.file, "verdict": "unsure", "probability": None, "error": True}
            rows.append(row | {"reason": error, "action": action})
            items += [report.Item(machine, rows[-1])] if args.report else []
        for recording, found in diagnosed or []:
            rows.append(_row(entry, recording, found))
            items += (
                [report.report_item(machine, rows[-1], recording, found)] if args.report else []
            )
    if args.report:
        with atomic_path(args.report) as scratch:
            scratch.write_text(report.report_page(items), encoding="utf-8")
    failures = sum("error" in row for row in rows)
    if failures < len(rows):
        table = pd.DataFrame(rows)
        show(args, table, table[_READABLE].dropna(axis=1, how="all"))
    return int(failures > 0)


def _row(entry: Entry, recording: Recording, found: Diagnosis) -> dict[str, Any]:
    from bearing_tf.signals.severity import severity

    velocity, zone, remark = severity(recording, entry.iso_class())
    return {
        "file": entry.file,
        "channel": recording.channel,
        "verdict": found.verdict,
        "probability": found.probability and round(found.probability, 2),
        "probabilities": {name: round(each, 3) for name, each in found.probabilities.items()},
        "velocity_mm_s": velocity and float(f"{velocity:.3g}"),
        "zone": zone,
        **{
            name: getattr(found, name)
            for name in ("order", "fitting_rpm", "strength_db", "clipped")
        },
        "reason": f"{found.reason} {remark}".strip(),
        "action": f"{remark} {found.action}" if zone in ("C", "D") else found.action,
    }
