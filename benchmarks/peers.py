"""PyTorch and JAX in float64, with this process held to one core.

With CORES=all in the environment, each side keeps its own defaults, as users run them.
"""

import os

import jax
import jax.numpy as jnp
import torch

jax.config.update("jax_enable_x64", True)
torch.set_default_dtype(torch.float64)
if os.environ.get("CORES") != "all":
    # JAX reads these when it first computes. New threads inherit the core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # on one core, a hand-off only costs
    torch.set_num_threads(1)

__all__ = ["jax", "jnp", "torch"]
