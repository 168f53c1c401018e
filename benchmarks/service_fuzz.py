"""Run schemathesis against a fresh server: no 5xx, and every answer as the OpenAPI document says.

Usage: python benchmarks/service_fuzz.py [--examples N] [--phases LIST] [--database-url URL]
"""

import argparse
import subprocess
import sys

from service_process import serving

# A request can fit the schema and still be wrong, as inverted bounds are, so its refusal is no fault.
EXCLUDED_CHECKS = "positive_data_acceptance"


def main(examples: int, phases: str, database_url: str | None) -> int:
    with serving(database_url) as server:
        options = {
            "checks": "all",
            "exclude-checks": EXCLUDED_CHECKS,
            "phases": phases,
            "max-examples": examples,
            "seed": 0,
            "generation-database": "none",
            "request-timeout": 600,
            "suppress-health-check": "all",
        }
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"http://127.0.0.1:{server.port}/openapi.json",
        ]
        done = subprocess.run(
            [*command, *(f"--{name}={value}" for name, value in options.items())], cwd=server.log.parent
        )
        errors = [line for line in server.log.read_text().splitlines() if '"level": "error"' in line]
    print(*errors, f"{len(errors)} errors in the server's log.", sep="\n")
    return done.returncode or bool(errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=50)
    parser.add_argument("--phases", default="examples,coverage,fuzzing,stateful")
    parser.add_argument("--database-url")
    sys.exit(main(**vars(parser.parse_args())))
