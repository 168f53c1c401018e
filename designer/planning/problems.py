"""Problems in files, and the folders that hold them."""

import os
from pathlib import Path
from typing import NamedTuple

from designer.planning.limits import Limits
from designer.planning.pddl import pddl_kind, read_pddl
from designer.planning.sas import read_sas
from designer.planning.task import Task


class Problem(NamedTuple):
    """A PDDL problem with its domain, or a SAS file with none."""

    file: Path
    domain: Path | None = None

    def read(self, limits: Limits | None = None) -> Task:
        return (
            read_sas(self.file, limits) if self.domain is None else read_pddl(self.domain, self.file, limits)
        )


def problems_in(folder: str | os.PathLike[str]) -> list[Problem]:
    """The folder's `.sas` files and `.pddl` problems, by name.

    The domain is the folder's one `.pddl` file that defines a domain, or else `domain.pddl` in its parent.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}")
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    problems = [Problem(path) for path in files if path.suffix.lower() == ".sas"]
    pddl = [path for path in files if path.suffix.lower() == ".pddl"]
    domains = [path for path in pddl if pddl_kind(path) == "domain"]
    if len(pddl) > len(domains):
        domain = _only_domain(folder, domains)
        problems += [Problem(path, domain) for path in pddl if path != domain]
    if not problems:
        raise ValueError(f"{folder} holds no problems: no .sas file, and no .pddl file but a domain")
    return problems


def _only_domain(folder: Path, domains: list[Path]) -> Path:
    if len(domains) > 1:
        raise ValueError(f"{folder} has several domains ({domains[0].name}, {domains[1].name}); keep one")
    domain = domains[0] if domains else folder.resolve().parent / "domain.pddl"
    if not domain.is_file():
        raise ValueError(f"{folder} has PDDL problems, but no domain file, and its parent has no domain.pddl")
    return domain
