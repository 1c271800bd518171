"""The flags, and `--help`."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from runwatch.core.errors import UsageError
from runwatch.core.version import VERSION

_DESCRIPTION = "Watch machine-learning jobs in the terminal, from the logs that they already write."
_EXAMPLES = """\
examples:
  runwatch --demo                     look around, with simulated jobs
  runwatch train.log                  follow one job
  runwatch runs/                      every run in a folder, and new ones
  runwatch 'gpu1:runs/*/train.log'    over ssh
  runwatch --slurm                    my Slurm jobs, against their time limits
  runwatch --join slurm-10*.out       one run, resumed in several jobs
  runwatch --json runs/ | jq .state   for scripts
  python -u train.py 2>&1 | tee train.log | runwatch -
  nohup runwatch runs/ --on-event 'mail -s runwatch "$USER"' &

Options can also stand in runwatch.toml, beside a log or in ~/.config/runwatch/.
Exit status: 0; 1 if --check finds a run in trouble; 2 for a wrong call or an
unreadable source. Press ? in the dashboard for its keys.
RUNWATCH_DEBUG=FILE keeps the traceback of anything that fails inside runwatch."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="runwatch",
        usage="runwatch [SOURCE ...] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )

    add = parser.add_argument_group("what to watch").add_argument
    add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a file, folder, glob, - (stdin) or HOST:PATH; default: this folder",
    )
    add("--slurm", nargs="*", metavar="JOB", help="my Slurm jobs' logs, or those of these jobs")
    add("--join", action="store_true", help="the sources are successive attempts of one run")
    add("--demo", action="store_true", help="simulated live jobs")

    add = parser.add_argument_group("read once and exit").add_argument
    add("--summary", action="store_true", help="a short report; the default with no terminal")
    add("--json", action="store_true", help="one JSON report per run, one per line")
    add("--explain", action="store_true", help="the format, and which key plays each role, and why")
    add("--rank", action="store_true", help="the runs, best first, with the settings that differ")
    add("--export", metavar="FILE", help="write every series, as .csv or .jsonl by the name")
    add("--check", action="store_true", help="exit 1 unless all are pending, running or finished")

    add = parser.add_argument_group("what the log does not say").add_argument
    add("--total-steps", metavar="N", help="where the run ends: 20000, 20k")
    add("--gpu-memory", metavar="SIZE", help="of one GPU: 80GiB, H100")
    add("--deadline", metavar="WHEN", help="when the job will be cut off: 4h, 18:30")
    add("--stall-after", metavar="TIME", help="the silence that means a stall: 10m")

    add = parser.add_argument_group("when a guess is wrong").add_argument
    add("--map", action="append", metavar="ROLE=KEY", help="such as loss=nll; may be repeated")
    add("--pattern", metavar="REGEX", help="read lines by its named groups")
    add("--format", metavar="NAME", help="read the log as this format")

    add = parser.add_argument_group("while following").add_argument
    add(
        "--on-event",
        metavar="COMMAND",
        help="run on each new incident, with its JSON on stdin; follows with no terminal too",
    )
    add("--slurm-interval", metavar="TIME", help="between queries to Slurm; default: 30s")
    add("--theme", metavar="dark|light", help="default: as the terminal's background")
    add("--ascii", action="store_true", default=None, help="for fonts without Braille or blocks")

    add = parser.add_argument_group("about").add_argument
    add("-h", "--help", action="help", help="show this help")
    add("--version", action="version", version=f"runwatch {VERSION}", help="show the version")
    return parser


def reads_once(arguments: argparse.Namespace) -> bool:
    modes = (arguments.summary, arguments.json, arguments.explain, arguments.check, arguments.rank)
    return any(modes) or arguments.export is not None


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    words = list(sys.argv[1:] if argv is None else argv)
    # Mixed parsing lets flags stand between sources, but loses track of `--`.
    end = words.index("--") if "--" in words else len(words)
    arguments = build_parser().parse_intermixed_args(words[:end])
    arguments.sources += words[end + 1 :]
    printing = [
        f"--{name}" for name in ("summary", "json", "explain", "rank") if getattr(arguments, name)
    ]
    if len(printing) > 1:
        raise UsageError(f"{' and '.join(printing)} cannot be combined")
    if arguments.on_event is not None and reads_once(arguments):
        raise UsageError("--on-event is for following, and the other flags say to read once")
    if arguments.demo and (arguments.sources or arguments.slurm is not None):
        raise UsageError("--demo makes its own logs, and takes no source")
    return arguments
