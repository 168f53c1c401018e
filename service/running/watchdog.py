"""A script that outlives a killed run just long enough to end the evaluations that it left.

Each line of its input is a process group's id, or that id negated once the group is gone.
"""

import os
import signal
import sys
from contextlib import suppress


def signal_group(group: int, number: int) -> None:
    # macOS refuses a signal to a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def main() -> None:
    groups = set()
    for number in map(int, sys.stdin):
        if number > 0:
            groups.add(number)
        else:
            groups.discard(-number)
    for group in groups:
        signal_group(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
