"""The ``telib`` command."""

import argparse
import atexit
import csv
import gc
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .settings import COLUMN_GROUP, FILE_GROUP, TEST_GROUP, Settings

PROGRESS_DELAY_SECONDS = 3  # a shorter run prints no progress messages
_OPTION_NAMES = [setting.name for setting in fields(Settings)]
_EXAMPLES = """examples:
  telib report my.csv --source rain --target flow -o report.html
  telib report my.csv --source rain --target flow --given temperature --max-lag 14
  telib report my.csv --columns rain,flow,temperature
  telib report my.csv --columns all --given temperature -o result.json

In a list, put a name that holds a comma in double quotes: --given '"Temp, °C",wind'"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    # Garbage collection over the objects of the imported libraries would take 25% of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if arguments is None:
        arguments = sys.argv[1:]
    options = vars(_build_parser().parse_args(_attach_missing_codes(arguments)))
    path = Path(options.pop("path")).expanduser()
    output_path = Path(options.pop("output", f"{path.stem}-report.html")).expanduser()
    options["missing"] = ", ".join(options.get("missing", []))
    try:
        settings = Settings(**options)
    except ValueError as error:
        return _report_error(_format_as_flags(str(error), _OPTION_NAMES))
    try:
        summary = _write_report(path, settings, output_path)
    except ModuleNotFoundError as error:
        return _report_error(
            f"module {error.name!r} is not installed: install the extra telib[book]"
        )
    except ValueError as error:
        return _report_error(_format_value_error(error))
    except (OSError, MemoryError) as error:
        return _report_error(str(error) or "out of memory")
    except KeyboardInterrupt:
        return _report_error("interrupted: no output was written", 130)
    # Replace the characters of column names that the encoding of stdout cannot represent.
    encoding = sys.stdout.encoding or "utf-8"
    print(f"{summary}\nWrote {output_path}".encode(encoding, "replace").decode(encoding))
    return 0


def _write_report(path: Path, settings: Settings, output_path: Path) -> str:
    suffix = output_path.suffix.lower()
    if suffix not in (".html", ".htm", ".json") or output_path.is_dir():
        raise ValueError(
            f"output must be a file with the suffix .html, .htm or .json, not {output_path}"
        )
    if output_path.resolve() == path.resolve():
        raise ValueError(f"output must differ from the input file {path}")
    if not os.access(output_path.parent, os.W_OK):
        raise ValueError(f"output directory {output_path.parent} does not exist or is not writable")

    with _track_progress() as report_progress:
        # These modules import pandas and matplotlib, which --help does not need.
        from .json_output import render_json
        from .page import render_page
        from .sections import build_report

        report = build_report(path, settings, report_progress)
        if suffix == ".json":
            content = render_json(report)
        else:
            report_progress("Drawing the page")
            content = render_page(report)

    temporary_path = output_path.with_name(f".{output_path.name}.{os.getpid()}")
    try:
        temporary_path.write_text(content, encoding="utf-8")
        temporary_path.replace(output_path)
    finally:
        temporary_path.unlink(missing_ok=True)
    return "\n".join(report.analysis.findings)


@contextmanager
def _track_progress() -> Iterator[Callable[[str], None]]:
    """Yield a callback that prints each stage to stderr, after ``PROGRESS_DELAY_SECONDS``."""
    stage = "Starting"
    progress_enabled = threading.Event()

    def report_progress(text: str) -> None:
        nonlocal stage
        stage = text
        if progress_enabled.is_set():
            print(f"{stage} ...", file=sys.stderr, flush=True)

    def enable_progress() -> None:
        progress_enabled.set()
        report_progress(stage)

    timer = threading.Timer(PROGRESS_DELAY_SECONDS, enable_progress)
    timer.start()
    try:
        yield report_progress
    finally:
        timer.cancel()


def _format_value_error(error: ValueError) -> str:
    if hasattr(error, "format_with_flags"):  # telib.io.ReadError, whose import would load pandas
        return error.format_with_flags()
    # In other messages, a name such as source or time is an ordinary word.
    return _format_as_flags(str(error), [name for name in _OPTION_NAMES if "_" in name])


def _format_as_flags(message: str, names: Sequence[str]) -> str:
    """Replace each of the option ``names`` by its flag, except inside quoted values."""
    pattern = rf"'[^']*'|\b({'|'.join(names)})\b"
    return re.sub(pattern, lambda match: _get_flag(match[1]) if match[1] else match[0], message)


def _get_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _report_error(message: str, status: int = 1) -> int:
    print("telib: error:", *message.splitlines(), file=sys.stderr)
    return status


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        sys.exit(_report_error(f"{message} (see {self.prog} --help)", 2))


def _build_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(prog="telib", description="Transfer entropy between time series.")
    parser.add_argument("--version", action="version", version=f"telib {__version__}")
    report_parser = parser.add_subparsers(required=True, title="commands").add_parser(
        "report",
        help="test whether columns of a file predict each other, and write one page",
        usage="%(prog)s FILE (--source NAME --target NAME | --columns A,B,C) [options]",
        description="Test whether columns of a file predict each other, and write one page that\n"
        "opens offline.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    report_parser.add_argument("path", metavar="FILE", help="a text table or a workbook")
    report_parser.add_argument(
        "-o",
        "--output",
        metavar="OUTPUT",
        help="a .html page, or a .json file of the results (default: my-report.html for my.csv)",
    )
    groups = {
        title: report_parser.add_argument_group(title)
        for title in (COLUMN_GROUP, TEST_GROUP, FILE_GROUP)
    }
    for setting in fields(Settings):
        metavar = setting.metadata["metavar"]
        parsing: dict[str, Any] = {"type": int if metavar == "N" else str}
        if setting.default == ():
            parsing = {"type": _parse_list, "action": "extend"}
        elif setting.name == "missing":
            parsing = {"action": "append"}
        help_text = setting.metadata["help"]
        if setting.default not in ("", (), None):
            help_text += f" (default: {setting.default})"
        # The page names an option with underscores, so that spelling is accepted too.
        flags = dict.fromkeys([_get_flag(setting.name), f"--{setting.name}"])
        group = groups[setting.metadata["group"]]
        group.add_argument(*flags, metavar=metavar, help=help_text, **parsing)
    return parser


def _attach_missing_codes(arguments: Sequence[str]) -> list[str]:
    """Join ``--missing`` to its value, as argparse would parse ``-999,NA`` as an option."""
    remaining = iter(arguments)
    joined = []
    for argument in remaining:
        if argument == "--missing":
            joined.append(f"--missing={next(remaining, '')}")
        else:
            joined.append(argument)
    return joined


def _parse_list(text: str) -> list[str]:
    items = next(csv.reader([text], skipinitialspace=True))
    return [item.strip() for item in items if item.strip()]
