"""A classical planner that learns which of four heuristics to follow (after Speck et al. 2021).

The Gymnasium environment is in `designer.planning.environment`.
"""

from designer.planning.pddl import read_pddl
from designer.planning.planner import Outcome, PlanResult, plan
from designer.planning.sas import read_sas
from designer.planning.task import Operator, Task

__all__ = ["Operator", "Outcome", "PlanResult", "Task", "plan", "read_pddl", "read_sas"]
