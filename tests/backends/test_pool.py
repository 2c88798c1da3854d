"""The thread pool."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrstats
from arrstats import sliding
from arrstats_numba._pool import run_parts, thread_limit
from tests.processes import script


def test_each_part_runs_once_also_when_nested():
    done = []
    run_parts(lambda outer: run_parts(lambda inner: done.append(10 * outer + inner), 10), 10)
    assert sorted(done) == list(range(100))


@pytest.mark.skipif(thread_limit() < 2, reason="needs two cores")
def test_a_helper_takes_part_and_its_error_reaches_the_caller():
    meeting, caller = threading.Barrier(2, timeout=30), threading.get_ident()

    def run(part):
        meeting.wait()
        if threading.get_ident() != caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        run_parts(run, 2)


def test_one_thread_means_the_caller_alone():
    threads = set()
    with arrstats.config(threads=1):
        run_parts(lambda part: threads.add(threading.get_ident()), 1000)
    assert threads == {threading.get_ident()}


def test_concurrent_callers():
    x = np.random.default_rng(0).normal(size=300_000)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: sliding.mean(x, 9), range(16)):
            assert_array_equal(result, sliding.mean(x, 9))


@pytest.mark.skipif("sys.platform == 'win32'")
def test_a_forked_child_gets_its_own_threads():
    source = """
        import os, threading, numpy as np
        from arrstats import sliding
        x = np.arange(1e6)
        before = sliding.mean(x, 9)[-1]
        if os.fork() == 0:
            print(sliding.mean(x, 9)[-1] == before, threading.active_count(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert script(source, NUMBA_NUM_THREADS="2") == "True 2"


@pytest.mark.skipif("sys.platform == 'win32'")
def test_ctrl_c_stops_a_long_call():
    source = """
        import os, signal, threading, numpy as np
        from arrstats import sliding
        x = np.random.default_rng(0).normal(size=30_000_000)
        sliding.kendall(x[:9], x[:9], 5)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(120)  # the whole call would take far longer
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            sliding.kendall(x, x, 60_000)
        except KeyboardInterrupt:
            print(sliding.kendall(x[:9], x[:9], 5)[-1].round(9))
    """
    assert script(source) == "1.0"
