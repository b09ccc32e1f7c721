"""The benchmarks behind docs/performance.md. Run them with scripts/bench."""

import argparse
import os
import tempfile
from collections.abc import Callable

from measuring import BUILD, PRELOAD, Variant, compare

UNTRACED = Variant("untraced")
SHIM = Variant("ctxtrace", variables=PRELOAD)
SMALL_PROGRAM = str(BUILD / "bench/small_program")


def start_up(rounds: int) -> None:
    compare("Small program", [SMALL_PROGRAM, "launches"], [UNTRACED, SHIM], rounds)


SUITES: dict[str, Callable[[int], None]] = {"start-up": start_up}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for suite in arguments.suites:
            SUITES[suite](arguments.rounds)


if __name__ == "__main__":
    main()
