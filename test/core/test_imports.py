import builtins
import gc
import sys

import pytest

from tracking_nodes.core.imports import deferred, hidden, long_lived

LIBRARY = {
    "__init__": "",
    "trees": "class Tree:\n    LEAVES = 3\n\ndef grow(height):\n    return 2 * height\n",
    "roots": "DEPTH = 7\n",
    "bark": "ROUGH = True\n",
}
USER = """
import heavy.roots
import heavy.bark
from heavy.trees import Tree, grow

def fell(tree: Tree | None, others: list[Tree]) -> None: ...
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs USER as a module of that name, with the library `heavy` deferred. Gives its names."""
    (tmp_path / "heavy").mkdir()
    for name, text in LIBRARY.items():
        (tmp_path / "heavy" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)

    def run(module="tracking_nodes.user"):
        names = {"__name__": module}
        with deferred("heavy"):
            exec(USER, names)
        return names

    yield run
    for name in [name for name in sys.modules if name.startswith("heavy")]:
        del sys.modules[name]


def test_a_deferred_library_is_loaded_by_its_first_use(run):
    before = builtins.__import__
    names = run()
    assert "heavy" not in sys.modules and builtins.__import__ is before

    assert names["grow"](4) == 8
    assert names["grow"] is sys.modules["heavy.trees"].grow
    assert "heavy.roots" not in sys.modules
    assert (names["heavy"].roots.DEPTH, names["heavy"].bark.ROUGH) == (7, True)


def test_a_deferred_class_acts_as_the_class(run):
    tree = run()["Tree"]

    class Oak(tree):
        pass

    assert tree.LEAVES == 3 and isinstance(Oak(), tree) and not isinstance(3, tree)


def test_other_packages_import_as_usual(run):
    assert run("another.user")["Tree"] is sys.modules["heavy.trees"].Tree


def test_a_hidden_library_comes_back(run):
    with hidden("heavy"), pytest.raises(ImportError):
        import heavy
    import heavy

    with hidden("heavy"):
        assert sys.modules["heavy"] is heavy


def test_garbage_stays_young_in_a_block_that_imports_nothing():
    gc.collect()
    with long_lived():
        cycle = []
        cycle.append(cycle)
    assert any(one is cycle for one in gc.get_objects(generation=0))


def test_the_collectors_settings_come_back():
    before = gc.get_threshold()
    with pytest.raises(KeyError), long_lived(), long_lived():
        assert gc.get_threshold()[0] > before[0]
        raise KeyError
    assert gc.get_threshold() == before
