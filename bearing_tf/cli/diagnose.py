"""`bearing-tf diagnose`."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from bearing_tf.cli.common import Commands, add_command, filled, note, printable, show, write_text
from bearing_tf.cli.files import add_files, add_report, entries_of

if TYPE_CHECKING:
    from bearing_tf.diagnosis.envelope.survey import Result

_READABLE = "file channel status verdict probability measured_rpm velocity_mm_s zone reason"
_AS_THEY_ARE = (
    "status verdict faults zone measured_rpm order strength_db clipped floor_rise_db lines_rise_db "
    "baseline_faults summary action"
)
_NOT_JUDGED = {
    "status": "check",
    "verdict": "unsure",
    "probability": None,
    "measured_rpm": None,
    "error": True,
    "summary": "The recording could not be judged",
    "action": "Check the file, the sensor, and the options that were given.",
}


def register(commands: Commands) -> None:
    parser = add_command(commands, "diagnose", diagnose)
    add_files(parser)
    parser.add_argument(
        "--baseline", metavar="FILE", help="an earlier recording from the same sensor and machine"
    )
    parser.add_argument(
        "--machine-class",
        metavar="CLASS",
        help="for an ISO 20816-3 zone: group1-rigid, group1-flexible, group2-rigid, group2-flexible",
    )
    add_report(parser, "write a page that says which machines need attention, and why")


def diagnose(args: Namespace) -> int:
    """Name the fault in each recording, and say whether it needs attention; needs no training."""
    if not (args.manifest or args.rpm):
        raise ValueError("Give --rpm, or a --manifest with a column `rpm`.")
    from bearing_tf.diagnosis.envelope.survey import plain_name, survey

    if args.report:
        from bearing_tf.plots import report

    entries = entries_of(args)
    if args.baseline and len({plain_name(each.machine) for each in entries}) > 1:
        raise ValueError("One --baseline cannot serve several machines; use the manifest's column.")
    if any(
        each.date and not (each.machine or each.bearing_id or each.baseline) for each in entries
    ):
        note("A date picks a baseline only for a row that names its `machine`.")
    rows, items, errors = [], [], set()
    for result in survey(entries):
        if result.error and result.error not in errors:
            errors.add(result.error)
            note(f"bearing-tf: {result.error}")
        rows.append(_row(result))
        if args.report:
            items.append(report.report_item(result, rows[-1]))
    if args.report:
        write_text(args.report, report.report_page(items))
    if not all("error" in row for row in rows):
        show(args, rows, filled(rows, _READABLE.split()))
    return int(bool(errors))


def _row(result: Result) -> dict[str, Any]:
    entry, found = result.entry, result.diagnosis
    row = {
        "file": printable(entry.file),
        "channel": result.recording and result.recording.channel,
        "machine": entry.machine,
        "date": entry.date,
        "baseline": result.baseline and printable(result.baseline),
    }
    if not found:
        return row | _NOT_JUDGED | {"reason": printable(str(result.error))}
    return (
        row
        | {name: getattr(found, name) for name in _AS_THEY_ARE.split()}
        | {
            "reason": printable(found.reason),
            "probability": found.probability and round(found.probability, 2),
            "probabilities": {name: round(each, 3) for name, each in found.probabilities.items()},
            "velocity_mm_s": found.velocity_mm_s and float(f"{found.velocity_mm_s:.3g}"),
        }
    )
