"""What the fork server imports and compiles once, so that no command or service has to."""

import gc
import importlib
import pkgutil

import arena_cli
from arena_ops.runner import quiet_grpc
from arena_ops.serve import SERVICES

quiet_grpc()
gc.disable()
commands = [module.name for module in pkgutil.walk_packages(arena_cli.__path__, "arena_cli.")]
commands.remove("arena_cli.__main__")
for name in (*commands, *(service.module for service in SERVICES.values()), "pytest"):
    importlib.import_module(name)
templates = importlib.import_module("arena_gateway.display.templating").TEMPLATES
for name in templates.list_templates():
    templates.get_template(name)
gc.freeze()
gc.enable()
