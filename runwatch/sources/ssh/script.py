"""The shell code that is sent to a host. It only reads, and a path is always one quoted word."""

import os
import shlex

from runwatch.sources.is_log import MAX_DEPTH, UNSEARCHED_FOLDERS
from runwatch.sources.store_names import IN_A_WANDB_RUN

_PRUNED = " -o ".join(f"-name {shlex.quote(pattern)}" for pattern in UNSEARCHED_FOLDERS)
_PRUNED += f" -o -path '{IN_A_WANDB_RUN}'"
_TOO_DEEP = "." + "/*" * MAX_DEPTH
_PRINT_SHUT = r'for d do [ -r "$d" ] && [ -x "$d" ] || printf "%s/\0" "$d"; done'

# `facts` prints the inode, size, modification time and a finer stamp of each path that exists.
# `stat` is not POSIX, so there is a form for GNU and BusyBox, one for BSD, and one without it.
# `kind` opens a file to test it, which also refreshes what an NFS client believes about it.
# What lies below a shut folder looks missing; `barred` prints something if there is one above.
# `files` also lists the folders that it cannot search, each with a slash at its end.
# Its second word is the most bytes that it prints.
PRELUDE = rf"""
LC_ALL=C; export LC_ALL; IFS=; unset CDPATH BLOCK_SIZE LS_BLOCK_SIZE TIME_STYLE
if stat -L -c %i . >/dev/null; then
    facts() {{ stat -L -c '%i %s %Y %y' "$@"; }}
elif stat -L -f %i . >/dev/null; then
    facts() {{ stat -L -f '%i %z %m %Fm' "$@"; }}
else
    facts() {{ for p do ls -dLinq "$p"; done | awk '{{ print $1, $6, "-", $7, $8, $9 }}'; }}
fi
kind() {{
    if [ -f "$1" ]; then true <"$1" && printf f || printf u
    elif [ -d "$1" ]; then [ -r "$1" ] && [ -x "$1" ] && printf d || printf x
    elif [ -e "$1" ]; then printf o
    else printf m
    fi
}}
survey() {{ for p do kind "$p"; done; echo; facts "$@"; }}
resurvey() {{
    surveyed=$(survey "$@")
    [ "$surveyed" = "$told" ] || printf '%s\n' "$surveyed"
    told=$surveyed
}}
blocks() {{ dd if="$1" bs="$2" skip="$3" count="$4"; failure=$?; part; printf %s $failure; part; }}
matches() {{ for pattern do for p in $pattern; do kind "$p"; printf '%s\0' "$p"; done; done; }}
shut() {{
    right=$1; shift
    for pattern do for p in $pattern; do
        [ ! -d "$p" ] || {{ [ -x "$p" ] && test "$right" "$p"; }} || printf '%s\0' "$p"
    done; done
}}
barred() {{
    p=$1
    while [ "${{p%/*}}" != "$p" ]; do p=${{p%/*}}; [ ! -d "$p" ] || [ -x "$p" ] || printf x; done
}}
real_paths() (
    start=$PWD
    for p do
        if [ -L "$p" ]; then printf %s "$(readlink -f "$p")"
        elif cd -P "${{p%/*}}/"; then printf %s "${{PWD%/}}/${{p##*/}}"; cd "$start"
        fi
        printf '\0'
    done
)
files() (
    [ ! -d "$1" ] || [ -x "$1" ] || printf './\0'
    cd "$1" && find . -type d ! -name . \( {_PRUNED} -o -path '{_TOO_DEEP}' \) -prune \
        -o -type d -exec sh -c '{_PRINT_SHUT}' sh {{}} + \
        -o \( -type f -o -type l -exec test -f {{}} \; \) -exec printf '%s\0' {{}} + |
        head -c "$2"
)
changed_files() {{
    sum=$(files "$1" "$2" | cksum); printf %s "$sum"; part
    [ "${{sum:-none}}" = "$3" ] || files "$1" "$2"
    part
}}
by_inode() {{ find "$1/." ! -name . -prune -type f -inum "$2" -exec printf '%s\0' {{}} +; }}
date +%s
""".encode()


def call(function: str, *words: object) -> bytes:
    return os.fsencode(" ".join((function, *(shlex.quote(str(word)) for word in words))) + "\n")


def operand(path: str) -> str:
    """The path in a form that no tool takes for an option."""
    return path if path.startswith(("/", "./")) else "./" + path


def names_in(listing: bytes) -> list[str]:
    """Each name ends in a NUL, so one that was cut short is left out."""
    return list(map(os.fsdecode, listing.split(b"\0")[:-1]))
