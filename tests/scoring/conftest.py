import pytest

from wosr_kg.scoring.kernels.compiled import always_compile


@pytest.fixture(autouse=True)
def _compiled():
    """These inputs are small enough to be interpreted, and it is the machine code that most users run."""
    always_compile()
