import runpy

from support.data import ROOT


def test_the_docs_list_todays_parameters():
    pages = runpy.run_path(str(ROOT / "tools/parameter_tables.py"))["pages"]()
    assert len(pages) >= 3
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"
