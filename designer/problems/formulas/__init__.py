"""The base functions as kernels.

Each takes `z`, the offset from its optimum, is 0 at z = 0 and nowhere below 0, and may overwrite `z` and
`work`. Published formulas are rearranged so that no large terms cancel near the optimum. In one dimension a
formula over neighbouring pairs takes the only variable as its own neighbour.
"""
