"""The process that calls a `module:function` objective: a point in, an attempt out, as lines of JSON."""

import json
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from designer.objective import WrongCountError, read_outcome
from service.running.attempt import Attempt, Status, answered, miscounted


def main(name: str, objectives: int) -> None:
    # The objective must neither read the requests nor print into the replies.
    requests = os.fdopen(os.dup(sys.stdin.fileno()))
    reply = partial(print, file=os.fdopen(os.dup(sys.stdout.fileno()), "w"), flush=True)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    # An orderly exit flushes the files that the objective keeps open.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(number))
    sys.path.insert(0, "")
    try:
        function = pkgutil.resolve_name(name)
        if not callable(function):
            raise TypeError(f"{function!r:.100} is not a function")
    except Exception as error:
        reply(json.dumps(_raised(error)))
        return
    reply(json.dumps(Attempt(Status.OK)))
    for line in requests:
        reply(json.dumps(_attempt(function, json.loads(line), objectives)))


def _attempt(function: Callable[..., Any], point: Any, objectives: int) -> Attempt:
    try:
        returned = function(np.array(point) if isinstance(point, list) else point)
        values, constraints = read_outcome(returned, None, objectives)
    except WrongCountError as error:
        return miscounted(f"{error} (here, --n-objectives)")
    except Exception as error:
        return _raised(error)
    return answered(values.ravel().tolist(), None if constraints is None else constraints[0].tolist())


def _raised(error: Exception) -> Attempt:
    text = "".join(traceback.format_exception(error)).rstrip()
    return Attempt(Status.CRASHED, complaint=f"it raised an exception.\n{text}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
