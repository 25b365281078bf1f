"""Runs code around the import of a module, without importing it."""

import importlib.util
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

type Wrapper = Callable[[], AbstractContextManager[None]]


class ImportHook:
    """A finder for `sys.meta_path`, under which the module `name` executes inside `wrapper`."""

    def __init__(self, name: str, wrapper: Wrapper) -> None:
        self._name, self._wrapper, self._is_searching = name, wrapper, False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec is not None and spec.loader is not None:
            spec.loader = cast(Any, _WrappingLoader(spec.loader, self._wrapper))
        return spec


class _WrappingLoader:
    def __init__(self, loader: Any, wrapper: Wrapper) -> None:
        self._loader, self._wrapper = loader, wrapper

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = cast(Any, module.__spec__).loader = self._loader
        with self._wrapper():
            self._loader.exec_module(module)
