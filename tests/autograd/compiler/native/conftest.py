import sys

import pytest

from autograd.compiler.native import kernel


@pytest.fixture(params=[2, 4, 8], ids=["NEON", "AVX2", "AVX-512"])
def vector_width(request, monkeypatch):
    """Write the code meant for another processor. LLVM fits its vectors to this one."""
    monkeypatch.setattr(kernel, "_compiled", {})
    for name, module in list(sys.modules.items()):
        if name.startswith("autograd.compiler.native.") and hasattr(module, "vector_width"):
            monkeypatch.setattr(module, "vector_width", lambda: request.param)
