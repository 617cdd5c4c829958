"""Time and memory of whole processes. Run: python -m benchmarks"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import shapes, sizes, zoo_speed
from benchmarks.bench import Bench

CASES = {case.__name__: case for case in (*sizes.CASES, *shapes.CASES, *zoo_speed.CASES)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=CASES, help="a case to run")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="their own venv")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps them for the next run")
    options = parser.parse_args()
    missed = False
    print("| Work | Measure | Measured | Rounds | Goal |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.inputs or Path(folder), options.rounds, options.peers)
        for name in options.only or CASES:
            for row in CASES[name](bench):
                print(row, flush=True)
                missed |= row.missed
    return missed


if __name__ == "__main__":
    sys.exit(main())
