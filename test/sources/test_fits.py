import sys

import numpy as np
import pytest
from astropy.io import fits

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.open_source import open_source

PIXELS = (np.arange(48, dtype=np.uint16) * 1300).reshape(6, 8)
NOON = 1_700_049_600 * SECOND


def write(path, data=PIXELS, **cards):
    header = fits.Header({key.replace("_", "-"): value for key, value in cards.items()})
    fits.PrimaryHDU(data, header).writeto(path)
    return path


def images(path):
    return [entry.decode(Image) for entry in open_source(path).read(["/image"])]


def test_every_form_gives_the_same_pixels(tmp_path):
    write(tmp_path / "1 plain.FIT")
    write(tmp_path / "2.fits.gz")
    write(tmp_path / "3.fts", PIXELS[None, None].astype(">f8"))
    fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(PIXELS)]).writeto(tmp_path / "4.fits.fz")
    write(tmp_path / "5 cube.fits", np.stack([PIXELS] * 2))
    found = images(tmp_path)
    assert [one.pixels.tolist() for one in found] == [PIXELS.tolist()] * 6
    assert [one.pixels.dtype for one in found[1:3]] == [np.uint16, np.float32]
    assert [one.stamp for one in found] == [index * SECOND for index in range(6)]


def test_frames_are_in_the_order_of_their_headers(tmp_path):
    write(tmp_path / "a.fits", DATE_OBS="2023-11-15T12:00:02.25")
    write(tmp_path / "b.fits", DATE_OBS="2023-11-15", TIME_OBS="12:00:01")
    write(tmp_path / "c.fits", DATE_OBS="15/11/123", JD=2460264.0)
    write(tmp_path / "d.fits", MJD_OBS=60263.75)
    assert [(one.stamp - NOON) / SECOND for one in images(tmp_path)] == [0, 1, 2.25, 21600]


def test_bad_files_are_named_and_spoil_no_others(tmp_path):
    empty = write(tmp_path / "a.fits", None)
    (text := tmp_path / "b.fits").write_text("not FITS")
    for path, cause in ((empty, "a.fits holds no image"), (text, "b.fits is damaged")):
        with pytest.raises(FileError, match=cause):
            open_source(path)
    cut = write(tmp_path / "c.fits", np.ones((100, 100)))
    cut.write_bytes(cut.read_bytes()[:9000])
    write(tmp_path / "d.fits")
    source = open_source(tmp_path)
    first, second = source.read(["/image"])
    with pytest.raises(DataError, match=r"c\.fits is damaged, cut short"):
        first.decode(Image)
    assert second.decode(Image).pixels.shape == (6, 8)
    assert "left out" in source.notes[0]


def test_without_astropy_the_cure_is_named(tmp_path, monkeypatch):
    path = write(tmp_path / "a.fits")
    monkeypatch.setitem(sys.modules, "astropy.io", None)
    with pytest.raises(FileError, match="pip install astropy"):
        open_source(path)


@pytest.mark.parametrize(
    "cards",
    [
        {"DATE_OBS": "2023-11-15T12:00:02.25Z"},
        {"DATE_OBS": "2023-11-15T14:00:02.2500000+02:00"},
        {"DATE_OBS": "2023-11-15T06:30:02.25-0530"},
        {"DATE_OBS": "2023-11-15 12:00:02,25"},
        {"DATE_OBS": "2023/11/15", "UT_START": "12:00:02.25"},
        {"DATE_BEG": "2023-11-15T12:00:02.25"},
    ],
)
def test_times_as_capture_programs_write_them(tmp_path, cards):
    assert images(write(tmp_path / "a.fits", **cards))[0].stamp == NOON + 9 * SECOND // 4
