"""What a benchmark reports. Each bench_*.py module has `run(data_dir)`, which yields Figures.

data_dir is the folder of public measurements, or None; without it, leave out the figures that need it.
"""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    basis: str  # "real data", "simulated room", "emulated chip" or "random arrays"
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self):
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)

    def __str__(self):
        limits = [
            f"{word} {limit:g}"
            for word, limit in (("at most", self.at_most), ("at least", self.at_least))
            if limit is not None
        ]
        target = f"; target {' and '.join(limits)}" + ", MISSED" * bool(self.missed) if limits else ""
        value = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.3g}"
        return f"{value:>11} {self.unit:<12} {self.what} ({self.basis}{target})"


def best_seconds(job, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


# A child's peak memory starts from its parent's, so a small process starts the command and reports on it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def time_command(*arguments, cpu=False):
    """Runs `host` as a user would. Returns seconds, by the clock or of CPU time, and peak megabytes."""
    command = [sys.executable, "-c", _MEASURE, Path(sys.executable).with_name("host"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, cpu_seconds, megabytes = map(float, done.stdout.split())
    return cpu_seconds if cpu else seconds, megabytes
