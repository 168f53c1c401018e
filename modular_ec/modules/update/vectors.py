"""Vector arithmetic for kernels, where a call to BLAS would cost more than the sum."""

from modular_ec.compiled import Floats, summing_kernel


@summing_kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total
