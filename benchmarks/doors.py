"""Time every feature through every interface, beside a peer. Prints Markdown for docs/speed.md. Needs Linux.

Run: python benchmarks/doors.py [--list] [CHOICE ...]

A choice selects the cases whose names hold all of its words, as in: pareto "design http" d=1000
"""

import argparse
import os
from functools import cache

from doors_cases import CASES, Case
from doors_meters import Cost, measure

COLUMNS = ("Case", "Wall s", "CPU s", "Peak MB", "Growth", "Peer", "Its CPU s", "Its MB", "Ratio")
GROWTH_STEP = 10
WORST_COUNT = 5

measure_once = cache(measure)


def figure(number: float) -> str:
    """Two significant digits, without an exponent."""
    return f"{float(f'{number:.2g}'):f}".rstrip("0").rstrip(".")


def print_row(*cells: str) -> None:
    print("|", " | ".join([*cells, *[""] * (len(COLUMNS) - len(cells))]), "|", flush=True)


def beside_peer(case: Case, cost: Cost) -> tuple[float, list[str]]:
    """The ratio of CPU times for an evaluation, and the peer's cells."""
    assert case.peer is not None
    size = min(case.size, case.peer.cap)
    theirs = measure_once(case.peer.meter, case.peer.task, size)
    ratio = (cost.cpu / case.size) / (theirs.cpu / size)
    name = case.peer.name + (f", capped at {size:,}" if size < case.size else "")
    return ratio, [name, figure(theirs.cpu), f"{theirs.megabytes:.0f}", figure(ratio)]


def main(cases: list[Case]) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    seconds: dict[tuple[str, float], float] = {}
    ratios: list[tuple[float, str]] = []
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    for case in cases:
        cost = measure(case.meter, case.task, case.size)
        seconds[case.series, case.size] = cost.cpu
        smaller = seconds.get((case.series, case.size / GROWTH_STEP))
        cells = [case.name, figure(cost.wall), figure(cost.cpu), f"{cost.megabytes:.0f}"]
        cells.append(f"×{figure(cost.cpu / smaller)}" if smaller else "")
        if case.peer:
            ratio, peer_cells = beside_peer(case, cost)
            cells += peer_cells
            ratios.append((ratio, f"{case.name}: {figure(ratio)} of the time of {case.peer.name}"))
        print_row(*cells)
    if ratios:
        print("\nThe worst ratios:\n")
    for place, (_, line) in enumerate(sorted(ratios, reverse=True)[:WORST_COUNT], 1):
        print(f"{place}. {line}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("choices", nargs="*", metavar="CHOICE", default=[""])
    parser.add_argument("--list", action="store_true", help="Print the names of the cases, and time nothing.")
    arguments = parser.parse_args()
    wanted = [set(choice.split()) for choice in arguments.choices]
    chosen = [case for case in CASES if any(words <= set(case.name.split()) for words in wanted)]
    if not chosen:
        parser.error("no case has all the words of a choice; --list prints the names")
    if arguments.list:
        print(*(case.name for case in chosen), sep="\n")
    else:
        main(chosen)
