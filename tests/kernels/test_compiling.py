import runpy
from concurrent.futures import ThreadPoolExecutor, wait

import numba
import numpy as np
import pytest
from numba.core import caching

from corrnet._kernels import compiling

SOURCE = """
from corrnet._kernels.compiling import kernel

@kernel
def first(values):
    return values[0]
"""


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """The kernel as another process would find it: only in the cache."""
    (tmp_path / "own_kernel.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(caching.config, "CACHE_DIR", "")
    __import__("own_kernel")
    return lambda: runpy.run_path(str(tmp_path / "own_kernel.py"), run_name="own_kernel")["first"]


def test_jobs_that_compile_at_once_keep_their_own_code(new_process, monkeypatch):
    arguments = np.array([1.5]), np.array([7], np.int8)
    with monkeypatch.context() as unaware:  # neither job has seen what the other saved
        unaware.setattr(caching.IndexDataCacheFile, "_load_index", lambda _: {})
        for values in arguments:
            new_process()(values)
    later = new_process()
    assert [later(values) for values in arguments] == [1.5, 7]
    assert (len(later.stats.cache_hits), len(later.stats.cache_misses)) == (2, 0)


def test_a_job_waits_for_the_kernel_that_another_is_compiling(new_process):
    compiling_it, waiting = new_process(), new_process()
    signature, context = (numba.float64[::1],), waiting.targetctx
    assert compiling_it._cache.load_overload(signature, context) is None
    with ThreadPoolExecutor() as pool:
        loaded = pool.submit(waiting._cache.load_overload, signature, context)
        assert not wait([loaded], timeout=0.3).done
        compiling_it._cache.save_overload(
            signature, compiling_it._compiler.compile(signature, None)
        )
        assert loaded.result() is not None


def test_a_change_in_a_shared_file_recompiles(new_process, monkeypatch):
    new_process()(np.ones(1))
    monkeypatch.setattr(compiling, "_SHARED_HASH", "edited")
    later = new_process()
    later(np.ones(1))
    assert not later.stats.cache_hits


def test_kernels_run_where_no_folder_can_be_written(new_process, monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert new_process()(np.array([2.5])) == 2.5
