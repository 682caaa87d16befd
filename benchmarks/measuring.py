"""Timing, and printing tables as Markdown."""

import os
import subprocess
import sys
import time

_THREADS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# A process inherits its parent's peak memory, so a small one stands between.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ)
_, status, usage = os.wait4(child, 0)
print(status, time.perf_counter() - began, usage.ru_maxrss, file=sys.stderr)
"""


def best_time(run, budget=2):
    """Return the answer and the best time. A quick first run, which may compile, doesn't count."""
    times = []
    while len(times) < 2 or (sum(times[1:]) < budget and len(times) < 200):
        began = time.perf_counter()
        answer = run()
        times.append(time.perf_counter() - began)
    return answer, min(times)


def with_threads(threads):
    return os.environ | dict.fromkeys(_THREADS, str(threads))


def run_python(*arguments, **options):
    """Run a fresh process, and return its seconds, its peak memory in MB and its output."""
    command = [sys.executable, "-Sc", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=False, **options)
    status, seconds, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    if status:
        sys.exit(f"Failed: {arguments}\n{done.stderr.decode()}")
    return seconds, kilobytes / 1024, done.stdout


def table(title, *headers):
    print(f"\n### {title}\n")
    row(*headers)
    print("|" + "---|" * len(headers), flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
