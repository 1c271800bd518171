"""What part a process can play in a job, by the name of its program."""

import os
import re
from contextlib import suppress
from enum import Enum, auto

import psutil


class Program(Enum):
    WORKER = auto()  # any that is not known to be something else
    SHELL = auto()  # runs other programs, and waits for them
    RELAY = auto()  # passes on another's output
    STAND_IN = auto()  # for work that is done elsewhere
    BYSTANDER = auto()  # an editor, a daemon or a monitor


_NAMES = {
    Program.SHELL: "sh ash bash dash zsh ksh csh tcsh fish busybox timeout time xargs make flock"
    " sudo su runuser setsid uv pixi conda mamba micromamba poetry pipenv",
    Program.RELAY: "tee cat ts grep egrep sed awk gawk mawk tr cut pv gzip rotatelogs multilog"
    " svlogd slurmstepd",
    Program.STAND_IN: "srun salloc ssh docker podman kubectl",
    Program.BYSTANDER: "vi vim nvim nano emacs less more tail head watch top htop nvtop nvitop"
    " nvidia-smi rocm-smi vmstat iostat dstat rsync scp cp dd curl wget rclone sshd sftp-server"
    " smbd tmux screen script systemd conmon containerd-shim tensorboard jupyter jupyter-lab"
    " jupyter-notebook jupyter-server code code-server wandb-core runwatch",
}
_PROGRAMS = {name: program for program, names in _NAMES.items() for name in names.split()}
_INTERPRETER = re.compile(r"python[\d.]*t?|pypy[\d.]*")


def program_of(process: psutil.Process) -> Program:
    """A script has its own name, and the program that runs it has another."""
    names = []
    with suppress(psutil.Error):
        names.append(process.name())
        if names[0] not in _PROGRAMS:
            title = title_of(process)
            names += [] if title.endswith(".py") else [title.partition(".")[0]]
            names.append(os.path.basename(process.exe()))
    return next((_PROGRAMS[name] for name in names if name in _PROGRAMS), Program.WORKER)


def title_of(process: psutil.Process) -> str:
    """The script or module that Python runs, or else the program's name. Never its arguments."""
    program, *words = process.cmdline() or [process.name()]
    name = os.path.basename(program)
    if not _INTERPRETER.fullmatch(name):
        return name
    for before, word in zip(["", *words], words, strict=False):
        if before == "-c":
            break
        if not word.startswith("-") and before not in ("-X", "-W"):
            return os.path.basename(word)
    return name
