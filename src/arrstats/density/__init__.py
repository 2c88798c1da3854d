"""Kernel weights between samples, and a contrastive loss that uses them."""

from arrstats.density._infonce import y_aware_infonce
from arrstats.density._metric import KernelMetric
from arrstats.density._weights import kernel_weights

__all__ = ["KernelMetric", "kernel_weights", "y_aware_infonce"]
