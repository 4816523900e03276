import pytest

from tests.support.kernel import Kernel


@pytest.fixture(scope="module")
def shared_kernel():
    with Kernel() as kernel:
        kernel.run("import reflexnb.notebook.live_output as o; o.HELLO_SECONDS = 0.1")
        yield kernel


@pytest.fixture
def kernel(shared_kernel, tmp_path):
    """A real kernel with an empty namespace, no keys, and the test's folder."""
    keyless = "[os.environ.pop(k) for k in list(os.environ) if k.endswith('_API_KEY')]"
    shared_kernel.run(
        f"import os; os.chdir({str(tmp_path)!r}); {keyless}\n%reset -f\nimport reflexnb"
    )
    return shared_kernel
