"""Timing that benchmarks share. Compare figures only within one run."""

import time


def best_of(repeats, **jobs):
    """Each job's least wall time in seconds. Jobs take turns, so that all meet the same noise."""
    times = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
