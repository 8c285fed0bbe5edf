import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.slam import Trip, ahead, drive, film, misses

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.map_arrays import to_arrays
from tracking_nodes.storage.visual_map import read_map, write_map

VERSION_1 = Path(__file__).with_name("visual_map_1.npz")
"""The first 1.5 s of the drive `ahead`. Never write it anew: users have such files."""


def same(one, other):
    ours, theirs = to_arrays(one), to_arrays(other)
    return all(ours[name].tobytes() == theirs[name].tobytes() for name in ours)


def test_a_map_comes_back_whole_under_any_name(tmp_path):
    global_map = Trip(closure={}).play(film(drive(ahead, 4), "rgbd")).closure.global_map
    write_map(path := tmp_path / "büro 2.map", global_map)
    assert len(global_map.constraints) > 2
    assert same(read_map(path), global_map)
    assert list(tmp_path.iterdir()) == [path]


def test_a_robot_localises_in_a_map_of_version_1():
    trip, one = Trip(closure={"localise": True}), drive(lambda time: ahead(time + 0.4), 2)
    trip.closure.load(read_map(VERSION_1))
    path = trip.play(film(one, "rgbd")).path_in_map()
    assert misses(path, one, origin=-0.4).max() < 0.03


def test_a_map_of_version_1_is_saved_again_with_all_that_it_held(tmp_path):
    write_map(path := tmp_path / "a.npz", read_map(VERSION_1))
    with np.load(VERSION_1) as old, np.load(path) as new:
        changed = [name for name in old if old[name].tobytes() != new[name].tobytes()]
        assert changed == ["tracking_nodes_visual_map"]
        assert (old[changed[0]], new[changed[0]]) == (1, 2)


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    data, path, whole = VERSION_1.read_bytes(), tmp_path / "a.npz", read_map(VERSION_1)
    places = [*range(0, 400, 3), *range(400, len(data), 997), *range(len(data) - 600, len(data), 3)]
    refused = 0
    for at in places:
        for spoilt in (data[:at], data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]):
            path.write_bytes(spoilt)
            try:
                assert same(read_map(path), whole)
            except FileError as error:
                refused += str(path) in str(error)
    assert refused > 1.5 * len(places)


def test_pickles_and_later_versions_are_refused(tmp_path):
    (path := tmp_path / "a.npz").write_bytes(pickle.dumps({}))
    with pytest.raises(FileError, match="not a map"):
        read_map(path)
    with np.load(VERSION_1) as archive:
        arrays = dict(archive)
    np.savez(path, **{**arrays, "places": np.array([{}])})
    with pytest.raises(FileError, match="not a map"):
        read_map(path)
    np.savez(path, **{**arrays, "tracking_nodes_visual_map": np.array(3)})
    with pytest.raises(FileError, match="version 3; upgrade"):
        read_map(path)


def test_nothing_else_is_overwritten_and_no_map_by_an_empty_one(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileError, match="is not a map"):
        write_map(notes, read_map(VERSION_1))
    assert notes.read_text() == "mine"
    with pytest.raises(FileError, match="the map is empty"):
        write_map(tmp_path / "a.npz", GlobalMap(metric=True))
    with pytest.raises(FileError, match="No such file"):
        write_map(tmp_path / "absent/a.npz", read_map(VERSION_1))


def test_a_process_that_is_killed_while_saving_leaves_the_earlier_map(tmp_path):
    (path := tmp_path / "a.npz").write_bytes(VERSION_1.read_bytes())
    program = f"""
import pathlib, resource, signal
from tracking_nodes.storage.visual_map import read_map, write_map
path = pathlib.Path({str(path)!r})
global_map = read_map(path)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({os.path.getsize(path) // 2},) * 2)
write_map(path, global_map)
"""
    assert (
        subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGXFSZ
    )
    assert path.read_bytes() == VERSION_1.read_bytes()
