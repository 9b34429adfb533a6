"""Runs the benchmarks: python -m tests.benchmarks [NAME...], where NAME is as in bench_NAME.py."""

import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path


def run_one(name, data_dir):
    missed = 0
    for figure in import_module(f"tests.benchmarks.bench_{name}").run(data_dir):
        print(figure, flush=True)
        missed += figure.missed
    return missed


def main(wanted):
    names = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(wanted) - set(names):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}; there are {', '.join(names)}")
    folder = os.environ.get("SHADOWLOC_DATA")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    if not folder:
        print("SHADOWLOC_DATA is not set, so the figures on real data are left out.")
    missed = 0
    for name in wanted or names:
        print(f"\n{name}", flush=True)
        # A process each, because a peer may change numpy's settings for good when it is imported.
        with ProcessPoolExecutor(1, get_context("fork")) as process:
            missed += process.submit(run_one, name, Path(folder).resolve() if folder else None).result()
    print(f"\n{missed} targets missed")


main(sys.argv[1:])
