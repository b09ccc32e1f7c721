import pytest

pytest.register_assert_rewrite("support")

from support import FAKE, Tracer  # noqa: E402


@pytest.fixture
def trace(tmp_path):
    """With whatever driver this machine has."""
    return Tracer(tmp_path)


@pytest.fixture
def fake(tmp_path):
    return Tracer(tmp_path, LD_LIBRARY_PATH=FAKE)
