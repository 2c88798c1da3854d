"""Casts for use in kernels. To a type checker their results are numbers like any other.

numba widens all integer arithmetic to 64 bits, which a GPU does in two steps. A cast to int32
narrows it again. An index cast to uint64 is not checked for being negative.
"""

from typing import Any

import numpy as np

float32: Any = np.float32
float64: Any = np.float64
int32: Any = np.int32
int64: Any = np.int64
uint16: Any = np.uint16
uint32: Any = np.uint32
uint64: Any = np.uint64
