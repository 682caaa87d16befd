"""How many threads to use."""

import os

_AVAILABLE = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CORES = int(os.environ.get("NUMBA_NUM_THREADS") or _AVAILABLE or 1)
