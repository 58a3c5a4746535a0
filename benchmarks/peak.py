"""Run a command, then print its seconds and the peak memory in MB of its largest process (Linux).

A child starts with its parent's peak, so the measuring parent has to be this small.
"""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
