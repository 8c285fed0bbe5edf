"""Runs `tracking-nodes compile`, and fails if that leaves a kernel for a robot to compile."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from tracking_nodes.cli.main import main

ROOT = Path(__file__).resolve().parent.parent


def unreached(path: Path) -> Iterator[str]:
    """The file's kernels that this process has not called, from Python or through another."""
    callees = {
        one.name: {name.id for name in ast.walk(one) if isinstance(name, ast.Name)}
        for one in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(one, ast.FunctionDef) and "kernel" in map(ast.unparse, one.decorator_list)
    }
    module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    loaded = vars(sys.modules[module]) if module in sys.modules else {}
    reached = [name for name in callees if getattr(loaded.get(name), "signatures", None)]
    for name in reached:
        reached += callees[name] & callees.keys() - set(reached)
    return (f"{module}.{name}" for name in callees if name not in reached)


if __name__ == "__main__":
    if status := main(["compile"]):
        sys.exit(status)
    files = sorted((ROOT / "tracking_nodes").rglob("*.py"))
    if missed := [name for path in files for name in unreached(path)]:
        sys.exit(
            f"Not compiled: {', '.join(missed)}. Call each in its capability's warm_up, or add a "
            "trial that reaches it to tracking_nodes/api/compiling.py."
        )
