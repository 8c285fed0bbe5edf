import json

import pytest
from support.scenes import read_rows

import tracking_nodes as tn
from tracking_nodes.replay.run_file import RunFile
from tracking_nodes.storage.parameter_file import write_parameter_file

MARKUP = "<img src=x onerror=alert(1)> $a^$"


def results(folder, ate, source="lap", resolution=0.05, **figures):
    folder.mkdir(parents=True)
    summary = {"frames": 9, "dropped": 0, "interrupted": False, **figures}
    (folder / "summary.json").write_text(json.dumps({"slam": summary}))
    write_parameter_file(folder / "parameters.yaml", {"slam": {"resolution": resolution, "on": 1}})
    (folder / "path.tum").write_text("".join(f"{n} {n} {n * n} 0 0 0 0 1\n" for n in range(3)))
    if ate is not None:
        truth = {"ATE (m)": f"{ate:.4f}", "Lost when right": "2.5% of 80", "Arrived": "yes"}
        RunFile(source, {"slam": truth}, [source]).write(folder)
    return folder


@pytest.fixture
def runs(tmp_path):
    results(tmp_path / "old/lap", 0.020)
    results(tmp_path / "old/hall", 0.200, "hall")
    results(tmp_path / "new/lap", 0.023, resolution=0.1)
    results(tmp_path / "new/hall", 0.190, "hall", resolution=0.1)
    return tmp_path / "old", tmp_path / "new"


def test_one_table_and_one_page(cli, runs, tmp_path):
    status, out, _ = cli("compare", *runs)
    assert status == 0 and "#3: new/hall" in out
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line[:6] == " slam."}
    assert rows == {
        "slam.resolution": ["0.05", "0.05", "0.1", "0.1"],
        "slam.ate_m": ["0.2", "0.02", "0.19", "0.023"],
        "slam.lost_when_right": 4 * ["2.5"],
        "slam.arrived": 4 * ["yes"],
    }
    page = (tmp_path / "results/compare/compare.html").read_text()
    assert page.count('src="data:image/png') == 2 and 'href="./../../new/lap/report.html"' in page
    last = read_rows(tmp_path / "results/compare/compare.csv")[-1]
    assert (last["run"], last["slam.ate_m"], last["slam.frames"]) == ("new/lap", "0.023", "9")
    assert "add --overwrite" in cli("compare", *runs, "--out=results/compare")[2]


@pytest.mark.parametrize(
    ("requirement", "failing"),
    [
        ("slam.ate_m<=0.2", []),
        ("slam.ate_m < 0.2", ["old/hall"]),
        ("slam.ate_m<=1.1x", ["new/lap"]),
        ("slam.ate_m<1x", ["new/lap"]),
        ("slam.frames>=1x", []),
        ("slam.arrived==yes", []),
        ("slam.arrived>0", ["old/hall", "old/lap", "new/hall", "new/lap"]),
    ],
)
def test_requirements(runs, requirement, failing):
    assert [one.run for one in tn.compare(runs, [requirement]).failures] == failing


def test_what_cannot_be_checked_fails(cli, tmp_path):
    results(tmp_path / "all/from_before_run_json", None)
    results(tmp_path / "all/alone", 0.1)
    results(tmp_path / "all/stopped", 0.1, "hall", interrupted=True)
    (results(tmp_path / "all/torn", 0.1) / "summary.json").write_text("{")
    status, out, _ = cli("compare", "all", "--require=slam.ate_m<=2x")
    assert status == 1
    for line in ("run_json: slam.ate_m is missing", "alone: slam.ate_m has no baseline"):
        assert line in out
    assert "stopped: it was interrupted" in out and "summary.json is damaged" in out
    assert cli("compare", "all/from_before_run_json", "--require=slam.frames==9")[0] == 0


def test_users_text_stays_text(tmp_path):
    results(tmp_path / MARKUP, 0.1, MARKUP, MARKUP, mode="=1+1")
    results(tmp_path / "javascript:b", 0.1, MARKUP, mode=MARKUP)
    tn.compare(tmp_path, f"slam.mode=={MARKUP}", tmp_path / "out")
    page = (tmp_path / "out/compare.html").read_text()
    assert "<img src=x" not in page and 'href="javascript' not in page
    assert page.count("&lt;img src=x onerror=alert(1)&gt;") >= 6
    assert read_rows(tmp_path / "out/compare.csv")[0]["slam.mode"] == "'=1+1"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere"], "is not a folder"),
        (["empty"], "holds no results"),
        (["old", "--require=slam.ate_m"], "write it in quotes"),
        (["old", "--require=slam.ate<=1"], "slam.ate_m"),
    ],
)
def test_a_mistake_is_one_line(cli, runs, tmp_path, words, cause):
    (tmp_path / "empty").mkdir()
    status, _, errors = cli("compare", *words)
    assert status == 1 and cause in errors and errors.count("\n") == 1
    assert not (tmp_path / "results").exists()
