"""Turn a pose-tracking CSV into a table of movement features, with a row for each frame.

The CSV is UTF-8 with commas and one header row. It has a row for each frame, and columns
PART_x and PART_y for each body part, in which an empty cell or NaN marks a lost point. An
optional column `frame` holds frame numbers, and those it skips count as lost. Needs pandas.
"""

import argparse
import sys

import numpy as np
import pandas as pd

from arrstats import sliding

STATISTICS = sliding.mean, sliding.std, sliding.median, sliding.max


def read_pose(path):
    """The columns of x and of y, by body part, with a row for every frame."""
    table = pd.read_csv(path, skip_blank_lines=False, skipinitialspace=True)
    table = table.rename(columns=str.strip)
    parts = [name.removesuffix("_x") for name in table if name.endswith("_x")]
    unpaired = {name[:-2] for name in table if name.endswith("_y")} ^ set(parts)
    if not parts or unpaired:
        got = f"one of them for {sorted(unpaired)}" if parts else list(table)[:3]
        raise ValueError(f"the first row must name PART_x and PART_y, between commas; got {got}")
    if not isinstance(table.index, pd.RangeIndex):
        raise ValueError("the rows have more cells than the header")
    if "frame" in table:
        table = table.dropna(how="all")
        frames = numbers(table["frame"])
        if not (frames % 1 == 0).all() or not (frames.diff().iloc[1:] > 0).all():
            raise ValueError("frame must hold whole numbers that increase from row to row")
        table.index = frames.astype(int)
        table = table.reindex(range(table.index[0], table.index[-1] + 1) if len(table) else [])
    return [pd.DataFrame({p: numbers(table[f"{p}_{axis}"]) for p in parts}) for axis in "xy"]


def numbers(column):
    try:
        return pd.to_numeric(column).astype(float)
    except ValueError as error:
        raise ValueError(f"column {column.name} must hold numbers: {error}") from error


def features(x, y, fps, windows):
    """Statistics of each part's speed, where at least half of a window was tracked."""
    speed = np.hypot(x.diff(), y.diff()) * fps
    tables = []
    for seconds in windows:
        half = max(1, (round(seconds * fps) + 1) // 2)
        for statistic in STATISTICS:
            values = statistic(speed, seconds, rate=fps, min_count=half)
            names = [f"{part}_speed_{statistic.__name__}_{seconds:g}s" for part in speed]
            tables.append(pd.DataFrame(values, speed.index, names))
    return pd.concat(tables, axis=1).rename_axis("frame")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pose", help="the CSV to read")
    parser.add_argument("--fps", type=float, required=True, help="frames per second")
    parser.add_argument("--windows", type=float, nargs="+", default=[0.2, 1, 5], help="in seconds")
    options = parser.parse_args(arguments)
    try:
        table = features(*read_pose(options.pose), options.fps, options.windows)
    except (OSError, ValueError) as error:
        sys.exit(f"{options.pose}: {error}")
    table.to_csv(sys.stdout)


if __name__ == "__main__":
    main()
