"""The tools in a shop's own Python file, which needs no pack."""

import sys
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from shophand.clock import derived_id
from shophand.discovery import declared_by, located
from shophand.errors import SetupError
from shophand.settings import Settings
from shophand_agent.tools import Tool, Toolkit


@cache
def _tools_in(file: Path) -> list[Tool]:
    name = f"shop_tools_{derived_id(str(file))}"
    # Listed before it runs, since pydantic looks a class's module up to read its docstrings.
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    try:
        SourceFileLoader(name, str(file)).exec_module(module)
    except Exception as error:
        raise SetupError(f"Cannot load the tools in {file}: {located(error)}") from error
    if not (tools := declared_by([name], Tool)):
        raise SetupError(f"{file} declares no tool. Mark a function with @tool.")
    return tools


def _own(settings: Settings, shop: str) -> list[Tool]:
    file = settings.shops[shop].tools
    return _tools_in(file.resolve()) if file else []


OWN = Toolkit([], from_settings=_own)
