"""Public names that load on first use, so that a package's options come without NumPy."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_first_use(package: str, **modules: tuple[str, ...]) -> Callable[[str], Any]:
    """A package's `__getattr__`; each keyword is one of its modules, with the names it holds."""

    def find(name: str) -> Any:
        for module, names in modules.items():
            if name in names:
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
