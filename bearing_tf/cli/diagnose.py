"""`bearing-tf diagnose`."""

from argparse import Namespace
from typing import Any

from bearing_tf.cli.common import Commands, add_command
from bearing_tf.cli.files import add_files, judge_files


def register(commands: Commands) -> None:
    parser = add_command(commands, "diagnose", diagnose)
    add_files(parser)
    parser.add_argument("--report", metavar="FILE.html", help="write a page that shows why")


def diagnose(args: Namespace) -> int:
    """Name the fault in each recording from its speed and geometry; needs no training."""
    if not (args.manifest or (args.rpm and (args.bearing or args.orders or args.geometry))):
        raise ValueError(
            "Give --rpm and one of --bearing, --orders or --geometry; or a --manifest."
        )
    if args.report and not args.report.lower().endswith((".html", ".htm")):
        raise ValueError(f"--report must end in .html, or it would overwrite {args.report}.")
    from bearing_tf.diagnosis import envelope
    from bearing_tf.storage import atomic_path

    if args.report:
        from bearing_tf.plots import report
    sections = []

    def judge(recording: Any) -> dict:
        found = envelope.diagnose(recording)
        if args.report:
            sections.append(report.report_section(recording, found))
        return {
            name: getattr(found, name) for name in ("verdict", "strength_db", "clipped", "reason")
        }

    def failed(file: str, why: str) -> dict:
        if args.report:
            sections.append(report.text_section(file, "not judged", why))
        return {"verdict": "unsure", "reason": why, "error": True}

    status = judge_files(args, judge, failed)
    if args.report:
        with atomic_path(args.report) as scratch:
            scratch.write_text(report.report_page(sections), encoding="utf-8")
    return status
