"""Names that a package imports only when they are first used."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_getattr(package: str, modules: dict[str, str]) -> Callable[[str], object]:
    """Make a package's ``__getattr__``, given the module of each name."""

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(modules[name])
        is_submodule = module.__name__ == f"{package}.{name}"
        value = module if is_submodule else getattr(module, name)
        setattr(sys.modules[package], name, value)
        return value

    return find
