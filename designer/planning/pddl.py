"""PDDL, by way of Fast Downward's translator. That is GPL software, and only ever runs as its own process."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from designer.extras import MissingExtraError, install_advice, is_installed
from designer.planning.limits import Limits, OutOfMemoryError
from designer.planning.sas import UnsupportedTaskError, parse_sas
from designer.planning.task import Task

_POLL_SECONDS = 0.02
_EXIT_BAD_INPUT = 31
_EXITS_OUT_OF_MEMORY = (20, -9)  # The translator's own, and the system's kill signal.
_BINARY_VARIABLES = ("--invariant-generation-max-candidates", "0")
_DEFINITION = re.compile(r"\(\s*define\s*\(\s*(domain|problem)\s+([^\s()]+)", re.IGNORECASE)


def read_pddl(
    domain: str | os.PathLike[str], problem: str | os.PathLike[str], limits: Limits | None = None
) -> Task:
    limits = limits or Limits()
    with tempfile.TemporaryDirectory(prefix="evodesigner-") as name:
        folder = Path(name)
        names = {}
        for kind, path in (("domain", domain), ("problem", problem)):
            text = _text(path)
            if not text.strip():
                raise ValueError(f"the {kind} file {path} is empty")
            found, names[kind] = _definition(text)
            if found != kind:
                what = f"defines a {found}" if found else f"has no (define ({kind} NAME) …)"
                raise ValueError(f"{path} {what}. Give a PDDL domain file first and a problem file second")
            (folder / f"{kind}.pddl").write_text(text, encoding="utf-8")
        source = f"{domain} with {problem}"
        try:
            task = _translate(folder, source, limits)
        except UnsupportedTaskError:
            # Merging atoms into one variable can turn a plain delete effect into a conditional one.
            task = _translate(folder, source, limits, *_BINARY_VARIABLES)
    return replace(task, domain=names["domain"])


def pddl_kind(path: Path) -> str | None:
    """Whether the file defines a "domain" or a "problem"."""
    return _definition(_text(path))[0]


def _text(path: str | os.PathLike[str]) -> str:
    return Path(path).read_text(encoding="utf-8-sig", errors="replace")


def _definition(text: str) -> tuple[str | None, str | None]:
    """The kind and the name of what the text defines."""
    match = _DEFINITION.search(re.sub(";.*", "", text))
    return (match[1].lower(), match[2].lower()) if match else (None, None)


def _translate(folder: Path, source: str, limits: Limits, *options: str) -> Task:
    if not is_installed("planning"):
        raise MissingExtraError(f"Reading PDDL needs a translator. {install_advice('planning')}")
    command = [sys.executable, "-m", "fast_downward.translate", "domain.pddl", "problem.pddl", *options]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            [*command, "--sas-file", "task.sas"],
            cwd=folder,
            env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as translator,
    ):
        try:
            while translator.poll() is None:
                with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                    limits.check(psutil.Process(translator.pid).memory_info().rss)
                    translator.wait(_POLL_SECONDS)
        finally:
            translator.kill()
            translator.wait()
    if translator.returncode in _EXITS_OUT_OF_MEMORY:
        raise OutOfMemoryError("the translator ran out of memory")
    if translator.returncode:
        raise ValueError(
            f"cannot translate {source}: {_complaint(_text(folder / 'log'), translator.returncode)}"
        )
    with (folder / "task.sas").open(encoding="utf-8", errors="replace") as file:
        return parse_sas(file, source, limits)


def _complaint(log: str, status: int) -> str:
    """What the translator said after its last line of progress, or else the last line of its traceback."""
    lines = [line.strip().removeprefix("->") for line in log.splitlines() if line.strip()]
    if status == _EXIT_BAD_INPUT:
        return "; ".join(line.removeprefix("Error: ").rstrip(".") for line in lines if line != "Parsing...")
    return f"the translator ended with status {status}: {' '.join(lines[-1:])}"
