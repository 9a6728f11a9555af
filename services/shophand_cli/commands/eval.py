import importlib
import pkgutil

from typer import Typer

from shophand_cli import eval_commands

command = Typer(help="Catch a regression before release, and choose a model by numbers.")

for _module in pkgutil.iter_modules(eval_commands.__path__):
    command.command(_module.name)(importlib.import_module(f"{eval_commands.__name__}.{_module.name}").command)
