"""Makes imports cheaper, for they are most of a process's start."""

import builtins
import gc
import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

_YOUNG_OBJECTS = 200_000
"""Allocations between garbage collections during a start, which makes about this many."""
_IMMORTAL_OBJECTS = 1000
"""Python 3.12 freezes a few hundred objects itself. More are the program's, and stay frozen."""


@contextmanager
def long_lived() -> Iterator[None]:
    """For a block whose objects stay, so that looking for garbage among them is time wasted."""
    before, modules = gc.get_threshold()[0], len(sys.modules)
    if not 0 < before < _YOUNG_OBJECTS:
        yield
        return
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(before)
        if len(sys.modules) > modules and gc.get_freeze_count() < _IMMORTAL_OBJECTS:
            # Moves the new objects to the oldest generation, without a look at them.
            gc.freeze()
            gc.unfreeze()


def skip_numpy_tools() -> None:
    """For executables. SciPy imports these unused parts of NumPy, which takes 40 ms."""
    numpy = importlib.import_module("numpy")
    for name in ("f2py", "testing"):
        if f"numpy.{name}" not in sys.modules:
            spec = importlib.util.find_spec(f"numpy.{name}")
            assert spec and spec.loader
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


@contextmanager
def hidden(library: str) -> Iterator[None]:
    """Within the block, `library` seems not to be installed, unless it is in use already."""
    if library in sys.modules:
        yield
        return
    sys.modules[library] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        sys.modules.pop(library, None)


@contextmanager
def deferred(*libraries: str) -> Iterator[None]:
    """Our modules that this block imports load `libraries` only when they first use them.

    Python 3.15 has this built in (PEP 810). Here, a deferred name cannot stand in `except`.
    """
    eager = builtins.__import__
    prefixes = tuple(f"{library}." for library in libraries)

    def lazy(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        # An import inside a function is late already.
        importer = globals.get("__name__", "") if globals and locals is globals else ""
        wanted = importer.startswith("tracking_nodes.") and f"{name}.".startswith(prefixes)
        if level or not wanted or _is_loaded(name, fromlist):
            return eager(name, globals, locals, fromlist, level)
        if not fromlist:
            return _Deferred(partial(_package, name, globals.get(name.partition(".")[0])), globals)
        members = {one: _Deferred(partial(_member, name, one), globals) for one in fromlist}
        return SimpleNamespace(**members)

    builtins.__import__ = lazy
    try:
        yield
    finally:
        builtins.__import__ = eager


class _Deferred:
    """An imported name. At its first use it puts the real object in its own place."""

    def __init__(self, load: Callable[[], Any], names: dict[str, Any]) -> None:
        self._load, self._names = load, names

    @cached_property
    def _real(self) -> Any:
        real = self._load()
        self._names.update({name: real for name, one in list(self._names.items()) if one is self})
        return real

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            # `typing` probes annotations for these.
            raise AttributeError(name)
        return getattr(self._real, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._real(*arguments, **keywords)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._real)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (self._real,)

    def __or__(self, other: object) -> "_Deferred":
        """For an annotation such as `KDTree | None`."""
        return _Deferred(lambda: self._real | getattr(other, "_real", other), {})

    __ror__ = __or__


def _is_loaded(module: str, names: Iterable[str] | None) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and all(name in vars(loaded) for name in names or ())


def _member(module: str, name: str) -> Any:
    """What `from module import name` binds."""
    return getattr(__import__(module, fromlist=[name]), name)


def _package(module: str, earlier: object) -> Any:
    """What `import package.module` binds. An earlier such statement may have bound it too."""
    getattr(earlier, "_real", None)
    return __import__(module)
