"""The optional dependencies, and what to tell a user who lacks them."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

MODULES_OF_EXTRA = {
    "train": ("torch", "transformers", "onnx", "onnxscript"),
    "ray": ("ray",),
    "postgres": ("psycopg",),
    "planning": ("fast_downward",),
    "morl": ("torch", "mo_gymnasium", "pettingzoo"),
    "bench": ("cma", "cocoex", "hpo_benchmarks", "matplotlib", "minionpy", "xgboost"),
    "optuna": ("optuna",),
}


class MissingExtraError(ModuleNotFoundError):
    """Its message has the install command."""


def is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in MODULES_OF_EXTRA[extra])


def install_advice(extra: str) -> str:
    return f"Install the {extra} extra: in the project's folder, run  pip install '.[{extra}]'"


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Blames a failed import on the extra, unless that is installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        if isinstance(error, MissingExtraError) or is_installed(extra):
            raise
        raise MissingExtraError(f"{error}. {install_advice(extra)}", name=error.name) from None
