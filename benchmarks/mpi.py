"""Mocks across MPI ranks, checked against one process: mpiexec -n 3 python -m mpi4py.futures benchmarks/mpi.py"""

import numpy as np
from mpi4py.futures import MPIPoolExecutor

import darksector as ds

if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        spread = ds.significance(ds.load(), mocks=200, runner=ds.Runner(pool))["w_dm"]
        workers = pool.num_workers
    alone = ds.significance(ds.load(), mocks=200)["w_dm"]
    print(f"{workers} MPI workers: p = {spread.global_p:.3f}; identical: {np.array_equal(spread.mocks, alone.mocks)}")
