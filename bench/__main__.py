"""Time arrstats beside its fastest peer, worst case first, and check that they agree."""

import argparse
import re
import sys
from importlib import import_module

from bench.report import print_rows, print_summary

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("filter", nargs="?", default="", help="a regular expression for case names")
parser.add_argument("--seed", type=int, default=0, help="draws data, dtypes and gaps")
parser.add_argument("--gpu", action="store_true", help="time CuPy and JAX on a GPU instead")
options = parser.parse_args()

rows = []
for suite in (
    ["sliding_gpu", "distance_gpu", "scores_gpu"]
    if options.gpu
    else [
        "startup",
        "memory",
        "sliding_cpu",
        "distance_cpu",
        "scores_cpu",
        "cluster_cpu",
        "heads_cpu",
        "streams_cpu",
        "reading_cpu",
        "sketch_cpu",
        "samples_cpu",
        "drift_cpu",
        "sequential_cpu",
        "timeseries_cpu",
    ]
):
    for row in import_module(f"bench.{suite}").run(re.compile(options.filter), options.seed):
        print(row, file=sys.stderr, flush=True)
        rows.append(row)
if not rows:
    sys.exit(f"No case matches {options.filter!r}.")
print_rows(rows)
print_summary(rows)
if wrong := [row.name for row in rows if not row.agrees]:
    sys.exit(f"Results differ from the peer's in: {', '.join(wrong)}")
