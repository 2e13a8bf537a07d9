import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("CORRNET_TEST_DATA"):
        pytest.skip("CORRNET_TEST_DATA is not set")
    return Path(os.environ["CORRNET_TEST_DATA"])
