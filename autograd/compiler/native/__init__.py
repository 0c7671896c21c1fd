"""From a program to machine code."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
