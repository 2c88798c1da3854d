"""The docs' scripts and code run, and say what is true."""

import doctest
import io

import numpy as np
import pandas as pd
import pytest

from docs.examples import nile_change, pose_features, train_contrastive
from tests.processes import ROOT, python


def test_the_support_table_is_current():
    assert python(ROOT / "docs/support.py") == (ROOT / "docs/support.md").read_text().strip()


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/conventions.md",
        "docs/sliding.md",
        "docs/distance.md",
        "docs/density.md",
        "docs/validity.md",
        "docs/outliers.md",
        "docs/cluster.md",
        "docs/heads.md",
        "docs/streams.md",
        "docs/reading.md",
        "docs/sketch.md",
        "docs/inference.md",
        "docs/drift.md",
        "docs/sequential.md",
        "docs/timeseries.md",
    ],
)
def test_examples_in_pages(page):
    blocks = (ROOT / page).read_text().replace("```\n", "\n")
    examples = doctest.DocTestParser().get_doctest(blocks, {}, page, page, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried and not failed


def test_the_demo(tmp_path):
    output = python(ROOT / "docs/examples/demo.py", tmp_path / "demo.png", JAX_PLATFORMS="cpu")
    assert "Largest difference between them: 0\n" in output
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_nile_fell_in_1899(tmp_path, capsys):
    nile_change.main(tmp_path / "nile.png")
    assert "changed in 1899, from 1098 to 850." in capsys.readouterr().out
    assert (tmp_path / "nile.png").read_bytes().startswith(b"\x89PNG")


def test_training_brings_similar_labels_together():
    before, after = train_contrastive.main()
    assert after < before / 4


def test_pose_features_match_pandas(tmp_path, capsys):
    rng = np.random.default_rng(0)
    pose = pd.DataFrame(rng.normal(size=(200, 2)).cumsum(axis=0), columns=["nose_x", "nose_y"])
    pose = pose.mask(rng.random(pose.shape) < 0.05).rename_axis("frame")
    pose.drop(index=[50, 51]).to_csv(tmp_path / "pose.csv")
    pose.loc[[50, 51]] = np.nan
    pose_features.main([str(tmp_path / "pose.csv"), "--fps", "25", "--windows", "0.4", "2"])
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="frame")
    speed = 25 * (pose.diff() ** 2).sum(axis=1, skipna=False) ** 0.5
    assert table.shape == (200, 8)
    for name in "mean", "std", "median", "max":
        desired = speed.rolling(10, min_periods=5).agg(name)
        np.testing.assert_allclose(table[f"nose_speed_{name}_0.4s"], desired)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "must name PART_x and PART_y"),
        ("a_x,a_y,b_x\n1,2,3\n", r"one of them for \['b'\]"),
        ("a_x,a_y\n1,lost\n", "column a_y must hold numbers"),
        ("frame,a_x,a_y\n2,1,1\n1,1,1\n", "frame must hold whole numbers that increase"),
    ],
)
def test_pose_features_name_what_is_wrong(tmp_path, text, message):
    (tmp_path / "pose.csv").write_text(text)
    with pytest.raises(SystemExit, match=message):
        pose_features.main([str(tmp_path / "pose.csv"), "--fps", "25"])
