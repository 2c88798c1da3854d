"""Find and plot the fall in the Nile's flow at the end of the nineteenth century.

The yearly volumes at Aswan, 1871 to 1970, are from G. W. Cobb (1978), "The problem of the Nile",
Biometrika 65, as statsmodels ships them. Needs statsmodels and matplotlib.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from statsmodels.datasets import nile

from arrstats import association, drift, inference

WINDOW = 15  # years


def main(path="nile_change.png"):
    data = nile.load_pandas().data
    years, flow = data.year.to_numpy(int), data.volume.to_numpy()
    distance = drift.rolling(flow, WINDOW, "wasserstein", step=1)
    t = drift.rolling(flow, WINDOW, "t", step=1)
    # An output compares the two windows that end there, so the change lies a window earlier.
    change = np.nanargmax(abs(t)) - WINDOW + 1
    before, after = flow[:change], flow[change:]
    # The year was chosen from the data, so the p-value has to allow for every year that was tried.
    pvalue = inference.ttest(before, after).pvalue * np.isfinite(t).sum()
    print(f"The flow changed in {years[change]}, from {before.mean():.0f} to {after.mean():.0f}.")
    print(f"Cohen's d is {association.cohen_d(before, after):.2f}, and p is at most {pvalue:.0e}.")

    figure = Figure(figsize=(9, 7), layout="constrained")
    labels = "flow, $10^8$ m$^3$", "Student's t", "Wasserstein distance", "years since change"
    series = flow, t, distance, drift.time_since_change(flow, WINDOW, max_lag=85)
    for axes, values, label in zip(figure.subplots(4, sharex=True), series, labels, strict=True):
        axes.plot(years, values, marker=".")
        axes.axvline(years[change], color="tab:red", linestyle="--")
        axes.set_ylabel(label)
    figure.suptitle(f"The Nile at Aswan: each {WINDOW} years against the {WINDOW} before")
    figure.savefig(path, dpi=110)
    print(f"Saved {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
