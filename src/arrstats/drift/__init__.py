"""Compare each window of a series with earlier ones. No output depends on a later sample.

`window`, `axis` and `rate` are as in `arrstats.sliding`. `min_count` is the fewest valid samples
that each of the compared windows needs, by default all.
"""

from arrstats.drift._rolling import rolling
from arrstats.drift._since import time_since_change

__all__ = ["rolling", "time_since_change"]
