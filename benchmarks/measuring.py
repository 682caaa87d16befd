"""Timing, and printing tables as Markdown."""

import os
import subprocess
import sys
import time

_THREADS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def best_time(run, budget=0.6):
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
    began = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options
    ) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, printed


def table(title, *headers):
    print(f"\n### {title}\n")
    row(*headers)
    print("|" + "---|" * len(headers), flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
