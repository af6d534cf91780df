"""What can be told of a shell command without running it. When in doubt, a command is neither single nor harmless."""

import re
import shlex
from pathlib import PurePosixPath

# A backslash or a comment can change where a quote ends, and each shell has its own rules for that.
_SINGLE = re.compile(r"""(?:[^;&|<>()`$\\#'"\x00-\x1f]|\t|'[^']*+(?<!\\)'|"(?:[^"`$\\]|\\[^"\n])*+")*+""")
_EXPANDS = re.compile(r"[*?\[\]{}~^!]|(?:^|\s)=")
_BREAKS = re.compile(r"[;&|()`\n{}]")
_LEAD_IN = re.compile(r"^(?:(?:\w+=\S*|!|if|then|else|elif|while|until|do|time|exec|command|env|nohup|xargs) )+")

_LONGEST_READER = 4096
_READERS = {
    "pwd": "",
    "ls": r"-[1AFRSadhlrt]+",
    "cat": r"-n",
    "head": r"-[cn]?\d*",
    "tail": r"-[cn]?\d*",
    "wc": r"-[clmw]+",
    "grep": r"-[EFHchilnovwx]+|-[ABC]\d+",
}
"""Programs that only read the files that they are given, and the flags with which that holds.

git is not among them: it runs what `.git/config` says, so leave to write files would be leave to run anything.
"""


def is_single(line: str) -> bool:
    """One command, with no chaining, substitution or redirection."""
    return bool(_SINGLE.fullmatch(line.strip()))


def pieces(line: str) -> list[str]:
    """Each command that the line may run, without the quotes, spacing or folder that would hide it from a rule."""
    found = []
    for piece in _BREAKS.split(re.sub(r"""\\\n|['"\\]""", "", line)):
        if piece := " ".join(piece.split()):
            program, space, rest = _LEAD_IN.sub("", piece).partition(" ")
            found += [piece, PurePosixPath(program).name + space + rest]
    return found


def files_read(line: str) -> list[str] | None:
    """Every word that may name a file, if the line does nothing but read those; else None."""
    if len(line) > _LONGEST_READER or not is_single(line) or _EXPANDS.search(line):
        return None
    program, *words = shlex.split(line) or [""]
    if program in _READERS and all(re.fullmatch(_READERS[program], word) for word in words if word.startswith("-")):
        return [word for word in words if not word.startswith("-")]
    return None
