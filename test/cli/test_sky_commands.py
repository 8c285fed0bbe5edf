import numpy as np
import pytest
from astropy.io import fits
from support.data import real
from support.scenes import read_rows


def test_the_real_streak_is_found(cli, tmp_path):
    status, printed, _ = cli("replay", real("sky/streak"), "--nodes", "sky", "--out", "out")
    (row,) = read_rows(tmp_path / "out/sky.csv")
    assert (status, row["label"]) == (0, "streak")
    assert [float(row[key]) for key in ("x", "y", "length")] == pytest.approx(
        (180, 324, 320), abs=5
    )
    assert "fewer show only streaks" in printed


def test_the_real_spots_are_matched_and_results_are_kept(cli, tmp_path):
    frame, reference = sorted(real("sky/shack_hartmann").iterdir())
    words = "wavefront", frame, "--reference", reference, "--out", "out"
    status, printed, _ = cli(*words, "--pixel-size", 20, "--focal-length", 40)
    assert (status, "and 0 not" in printed) == (0, True)
    assert len(read_rows(tmp_path / "out/slopes.csv")) > 140
    assert float(read_rows(tmp_path / "out/zernike.csv")[0]["z4_um"]) > 1
    assert "add --overwrite" in cli(*words)[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("replay", "white.fits", "--nodes", "sky"), "saturated"),
        (("wavefront", "white.fits"), "--reference"),
        (("wavefront", "sim:hartmann", "--reference", "white.fits"), "the reference: every pixel"),
        (("wavefront", "sim:hartmann", "--pixel-size", "5"), "together"),
        (("wavefront", "sim:hartmann", "--pupil", "1", "1", "0"), "radius above 0"),
    ],
)
def test_a_mistake_gets_one_line(cli, tmp_path, words, cause):
    fits.writeto(tmp_path / "white.fits", np.full((64, 64), 65535, np.uint16))
    status, _, errors = cli(*words)
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
