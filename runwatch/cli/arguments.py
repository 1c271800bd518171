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
  runwatch --mine                     my running jobs, with no path to type
  runwatch t.log --run python t.py    start a job that outlives this terminal
  runwatch --wait t.log && make eval  go on when it has finished
  runwatch runs/                      every run in a folder, and new ones
  runwatch --rank sweep/              which settings are best, over their seeds
  runwatch --report page.html sweep/  the same with charts, to send to someone
  runwatch 'gpu1:runs/*/train.log'    over ssh
  runwatch --slurm                    my Slurm jobs, against their time limits
  runwatch --join slurm-10*.out       one run, resumed in several jobs
  runwatch --json runs/ | jq .state   for scripts
  python -u train.py 2>&1 | tee train.log | runwatch -
  nohup runwatch runs/ --on-event 'mail -s runwatch "$USER"' &

Options can also stand in runwatch.toml, beside a log or in ~/.config/runwatch/.
Exit status: 0; 1 if --check or --wait finds a run in trouble; 2 for a wrong call
or an unreadable source. Press ? in the dashboard for its keys.
RUNWATCH_DEBUG=FILE keeps the traceback of anything that fails inside runwatch."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def _pid(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is no process id")
    return int(text)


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
    add("--mine", action="store_true", help="my running jobs on this machine, and in Slurm")
    add("--pid", type=_pid, help="the process of the one SOURCE; with none, the log that it writes")
    add(
        "--run",
        nargs="+",
        metavar="WORD",
        help="start the rest of the line as a job, which appends to the one SOURCE",
    )
    add("--join", action="store_true", help="the sources are successive attempts of one run")
    add("--demo", action="store_true", help="simulated live jobs")

    add = parser.add_argument_group("read once and exit").add_argument
    add("--summary", action="store_true", help="a short report; the default with no terminal")
    add("--json", action="store_true", help="one JSON report per run, one per line")
    add("--explain", action="store_true", help="the format, and which key plays each role, and why")
    add("--rank", action="store_true", help="the runs, best first, with the settings that differ")
    add("--export", metavar="FILE", help="write every series, as .csv or .jsonl by the name")
    add("--report", metavar="FILE", help="write a page to send, as .html or .md by the name")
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
    add("--wait", action="store_true", help="no screen; when all have ended, exit as --check does")
    add("--slurm-interval", metavar="TIME", help="between queries to Slurm; default: 30s")
    add("--theme", metavar="dark|light", help="default: as the terminal's background")
    add("--ascii", action="store_true", default=None, help="for fonts without Braille or blocks")

    add = parser.add_argument_group("about").add_argument
    add("-h", "--help", action="help", help="show this help")
    add("--version", action="version", version=f"runwatch {VERSION}", help="show the version")
    return parser


def reads_once(arguments: argparse.Namespace) -> bool:
    modes = (arguments.summary, arguments.json, arguments.explain, arguments.check, arguments.rank)
    return any(modes) or writes_a_file(arguments)


def writes_a_file(arguments: argparse.Namespace) -> bool:
    return arguments.export is not None or arguments.report is not None


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    words = list(sys.argv[1:] if argv is None else argv)
    # Mixed parsing lets flags stand between sources, but loses track of `--`.
    end = words.index("--") if "--" in words else len(words)
    command = None
    if "--run" in words[:end]:
        end = words.index("--run")
        words, command = words[:end], words[end + 1 :]
    arguments = build_parser().parse_intermixed_args(words[:end])
    if arguments.run is not None:  # which would take the script for the log
        raise UsageError("write --run COMMAND, with no =")
    arguments.run = command[1:] if command and command[0] == "--" else command
    arguments.sources += words[end + 1 :]
    printing = [
        f"--{name}" for name in ("summary", "json", "explain", "rank") if getattr(arguments, name)
    ]
    if len(printing) > 1:
        raise UsageError(f"{' and '.join(printing)} cannot be combined")
    waits = arguments.wait or arguments.run is not None
    if arguments.on_event is not None and reads_once(arguments) and not waits:
        raise UsageError("--on-event is for following, and the other flags say to read once")
    if arguments.demo and (arguments.sources or arguments.slurm is not None):
        raise UsageError("--demo makes its own logs, and takes no source")
    _check_process_flags(arguments)
    return arguments


def _check_process_flags(arguments: argparse.Namespace) -> None:
    names = ("run", "pid", "mine", "slurm", "demo")
    given = [f"--{name}" for name in names if getattr(arguments, name) not in (None, False)]
    if len(given) > 1:
        raise UsageError(f"{' and '.join(given)} cannot be combined")
    if arguments.run == []:
        raise UsageError("--run needs a command, as in: runwatch train.log --run python train.py")
    if given in (["--run"], ["--pid"]) and len(arguments.sources) > 1:
        raise UsageError(f"{given[0]} takes one SOURCE at most")
