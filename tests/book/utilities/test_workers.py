import os
import subprocess
import sys

# loky measures a worker's memory after its first task, and then at most once per second.
RESTART_SCRIPT = """
import os, time
from telib.book.utilities.workers import get_process_pool
def allocate_memory():
    os.__dict__.setdefault("buffers", []).append(b"x" * 10**7)
    time.sleep(1.1)
    return os.getpid()
pool = get_process_pool()
futures = [pool.submit(allocate_memory) for _ in range(3)]
print(len({future.result() for future in futures}))
"""


def test_worker_restart_prints_no_warning():
    limits = {"LOKY_MAX_CPU_COUNT": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e6"}
    process = subprocess.run(
        [sys.executable, "-c", RESTART_SCRIPT],
        env=os.environ | limits,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (process.stdout.strip(), process.stderr) == ("2", "")
