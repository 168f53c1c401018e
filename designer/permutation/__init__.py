"""Flow shops, tours and assignments, searched by compiled code."""

from designer.permutation.gantt import gantt_svg
from designer.permutation.problems import FlowShop, QuadraticAssignment, TravellingSalesman
from designer.permutation.solving import Front, solve
from designer.permutation.taillard import taillard_times
from modular_ec.permutation.settings import APPROACHES, Settings

__all__ = [
    "APPROACHES",
    "FlowShop",
    "Front",
    "QuadraticAssignment",
    "Settings",
    "TravellingSalesman",
    "gantt_svg",
    "solve",
    "taillard_times",
]
