import importlib
import pkgutil
import sys


def import_modules(package: str) -> None:
    """A module declares its routes by being imported."""
    for module in pkgutil.iter_modules(sys.modules[package].__path__):
        importlib.import_module(f"{package}.{module.name}")
