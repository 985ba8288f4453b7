"""Print Markdown tables of telib's speed relative to its peers, its scaling and start-up times.

The arguments select the comparisons whose names contain them.
"""

import math
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import cases
import numpy as np

from telib.book.data import FULDA

MAX_REPEATED_CALL_SECONDS = 10  # a slower call is timed only once
SCALING_CALLS = {  # keyed by the base-10 exponents of the sample sizes
    (6, 7, 8): {
        "TE, binary": "telib.transfer_entropy(s, t)",
        f"TE, binary, history 64 (2{cases.format_superscript(64 + 2)} cells)": (
            "telib.transfer_entropy(s, t, target_history=64)"
        ),
        "local TE": "telib.local_transfer_entropy(s, t)",
        "shift test": "telib.surrogate_test(s, t, null='shift')",
    },
    (4, 5, 6): {
        "default scan, 10 lags, binary": "telib.scan_lags(s, t, range(1, 11))",
        "default scan, 10 lags, measured values": "telib.scan_lags(*add_noise(s, t), range(1, 11))",
    },
}
FIRST_CALLS = {
    "`import telib`": "",
    "first `transfer_entropy`": "telib.transfer_entropy(x, x)",
    "first `surrogate_test`": "telib.surrogate_test(x, x)",
    "first `models.ising`": "telib.models.ising(10, 2.3, 10)",
    "`telib report` on the Fulda file": (
        "from telib.report.command import main; "
        f"assert not main(['report', {str(FULDA)!r}, '--source', 'rain', '--target', 'flow'])"
    ),
}


def time_call(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def measure_min_times(case):
    """Assert that the results agree, and return the minimum time of each call.

    The calls are interleaved, so that a change in system load affects all of them.
    """
    case.run_telib()  # compiles
    calls = [case.run_telib, *case.peers.values()]
    results, min_seconds = map(list, zip(*map(time_call, calls)))
    telib_result, *peer_results = map(case.summarise, results)
    for name, peer_result in zip(case.peers, peer_results):
        message = f"{case.name}: telib and {name} disagree"
        np.testing.assert_allclose(
            telib_result, peer_result, case.tolerance, 1e-12, err_msg=message
        )
    n_rounds = 0
    deadline = time.perf_counter() + 1
    while n_rounds < 3 or time.perf_counter() < deadline:
        n_rounds += 1
        for k, call in enumerate(calls):
            if min_seconds[k] < MAX_REPEATED_CALL_SECONDS:
                n_loops = max(1, int(0.03 / min_seconds[k]))
                min_seconds[k] = min(min_seconds[k], timeit.timeit(call, number=n_loops) / n_loops)
    return min_seconds


def format_duration(seconds):
    seconds = float(f"{seconds:.3g}")
    unit_index = min(max(-math.floor(math.log10(seconds) / 3), 0), 3)
    return f"{seconds * 1000**unit_index:.3g} {['s', 'ms', 'µs', 'ns'][unit_index]}"


def print_table(title, headings, rows):
    print(f"## {title}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def generate_comparison_rows(all_cases, name_filter):
    for case in all_cases:
        if name_filter not in case.name:
            continue
        telib_seconds, *peer_seconds = measure_min_times(case)
        ratio = min(peer_seconds) * case.n_peer_calls / telib_seconds
        n_items, item = case.time_unit
        time_text = format_duration(telib_seconds / n_items)
        if item:
            time_text += f" per {item}"
        row = [case.name, time_text]
        n_decimals = 1 if ratio < 20 else 0
        ratio_text = f"{ratio:,.{n_decimals}f}×"
        if case.target_speedup is None:
            yield [*row, format_duration(min(peer_seconds)), ratio_text]
        else:
            target_text = f"{case.target_speedup:,}×"
            if ratio < case.target_speedup:
                target_text += ", missed"
            yield [*row, list(case.peers)[np.argmin(peer_seconds)], ratio_text, target_text]


def run_in_subprocess(code, **options):
    """Return the numbers on the last line that ``code`` prints."""
    stdout = subprocess.check_output([sys.executable, "-c", code], text=True, **options)
    return [float(word) for word in stdout.splitlines()[-1].split()]


def measure_time_and_memory(call, power):
    seconds, peak_bytes = run_in_subprocess(f"""
import time, tracemalloc, numpy as np, telib
rng = np.random.default_rng(0)
def make_pair(n):
    s, noise = rng.integers(0, 2, (2, n), np.int8)
    return s, np.roll(s, 1) | noise
def add_noise(*pair):
    return [x + rng.random(len(x)) for x in pair]
for n in 10**4, 10**5:
    s, t = make_pair(n); {call}
s, t = make_pair(10**{power}); tracemalloc.start(); {call}
added = tracemalloc.get_traced_memory()[1]; tracemalloc.stop()
start = time.perf_counter(); {call}
print(time.perf_counter() - start, added)""")
    return f"{format_duration(seconds)}, {peak_bytes / 1e6:,.0f} MB"


def measure_startup_times(call):
    code = f"""
import time; start = time.perf_counter()
import random, telib
x = random.Random(0).choices([0, 1], k=300); {call}
print(time.perf_counter() - start)"""
    with tempfile.TemporaryDirectory() as temporary_directory:
        options = {
            "cwd": temporary_directory,
            "env": os.environ | {"NUMBA_CACHE_DIR": temporary_directory},
        }
        return [format_duration(*run_in_subprocess(code, **options)) for _ in range(2)]


def describe_hardware():
    cpu_info = Path("/proc/cpuinfo")
    processor = platform.processor()
    if cpu_info.exists():
        match = re.search(r"model name\s*: (.*)", cpu_info.read_text())
        if match:
            processor = match[1]
    return f"{processor}, Python {platform.python_version()}"


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"One core of: {describe_hardware()}\n")
    name_filter = " ".join(sys.argv[1:])
    headings = ["call", "telib", "fastest peer", "ratio", "goal"]
    print_table(
        "Beside the fastest peer",
        headings,
        generate_comparison_rows(cases.generate_peer_cases(), name_filter),
    )
    headings = ["call", "telib", "plain NumPy", "ratio"]
    print_table(
        "Where there is no peer",
        headings,
        generate_comparison_rows(cases.generate_numpy_cases(), name_filter),
    )
    if not name_filter:
        for powers, calls in SCALING_CALLS.items():
            rows = (
                [name, *(measure_time_and_memory(calls[name], k) for k in powers)] for name in calls
            )
            print_table(
                "Time and added memory", ["call", *(cases.format_size(10**k) for k in powers)], rows
            )
        rows = ([name, *measure_startup_times(call)] for name, call in FIRST_CALLS.items())
        print_table("Starting up", ["in a new process", "empty cache", "filled cache"], rows)
