import runpy

import pytest
from support.data import ROOT


@pytest.mark.parametrize("tool", ["doc_tables", "launch_files"])
def test_generated_files_follow_todays_declarations(tool, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    files = runpy.run_path(str(ROOT / f"tools/{tool}.py"))["files"]()
    assert len(files) > 10
    for path, text in files.items():
        assert path.read_text(encoding="utf-8") == text, "run `make generated`"
