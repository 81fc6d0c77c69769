import contextlib
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from oracles import counts_problem
from threadpoolctl import threadpool_info

from linsep import MaxEnt
from linsep.matrix.blocks import blas_threads
from linsep.matrix.blocks.threads import run_each


def fit(_=None):
    return MaxEnt(n_jobs=2).fit(*counts_problem(0, 3, n_rows=20_000, n_columns=40)).coef_


def test_fits_on_several_threads_at_once():
    expected, blas = fit(), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(fit, range(8))), [expected] * 8)
    assert threadpool_info() == blas


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_fit_after_a_fork():
    expected = fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit).get(timeout=60), expected)


def test_a_limit_that_each_thread_has_for_itself_reaches_the_helpers(monkeypatch):
    own = threading.local()

    class OnOpenMP(list):
        @contextlib.contextmanager
        def limit(self, limits):
            own.limit = limits
            yield
            del own.limit

    def limits():
        return run_each(lambda _: getattr(own, "limit", None), range(3))

    monkeypatch.setattr(blas_threads, "_limited_by_thread", lambda: OnOpenMP(["BLAS"]))
    with blas_threads.single_threaded_blas():
        assert limits() == [1] * 3
    assert limits() == [None] * 3
