import os
from pathlib import Path

import pytest


@pytest.fixture
def data_directory():
    if not os.environ.get("VITGEN_DATA"):
        pytest.skip("VITGEN_DATA is not set")
    return Path(os.environ["VITGEN_DATA"])
