"""Which backend stands behind each adapter, and which adapter answers what for each shop."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points

from shophand.backend.client import Routes
from shophand.backend.contract import Backend, Capability
from shophand.errors import SetupError
from shophand.packs import in_use, provided, withheld
from shophand.runtime import Runtime
from shophand.settings import Settings
from shophand_adapters.builtin.backend import BuiltinShop
from shophand_adapters.writes import Layer

ENTRY_POINTS = "shophand.backends"


@cache
def layers() -> Sequence[Layer]:
    return provided("layers", Layer)


def backend_of(settings: Settings, adapter: str) -> type[Backend]:
    """Raises `SetupError`."""
    if adapter not in settings.adapters:
        raise SetupError(f"There is no adapter {adapter!r}. The adapters are {', '.join(settings.adapters)}.")
    name = settings.adapters[adapter].backend
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        known = ", ".join(sorted(installed.names))
        raise SetupError(f"adapters.{adapter}.backend: {name!r} is not installed. The backends are {known}.")
    try:
        backend = installed[name].load()
    except (ImportError, AttributeError) as error:
        raise SetupError(f"adapters.{adapter}.backend: cannot load {name!r}: {error}") from error
    if not (isinstance(backend, type) and issubclass(backend, Backend)):
        raise SetupError(f"adapters.{adapter}.backend: {installed[name].value} is not a subclass of Backend.")
    return backend.of_packs(in_use(settings)) if issubclass(backend, BuiltinShop) else backend


def capabilities_of(settings: Settings, adapter: str) -> frozenset[str]:
    """What an adapter offers: its backend's capabilities as far as the settings allow, and their layers."""
    offered = backend_of(settings, adapter).capabilities(settings.adapters[adapter].options)
    if (wanted := settings.adapters[adapter].capabilities) is not None:
        if lacking := set(wanted) - _with_layers(offered):
            raise SetupError(
                f"adapters.{adapter}.capabilities: its backend has no {min(lacking)!r}. "
                f"It has {', '.join(sorted(offered))}."
            )
        offered &= set(wanted)
    return _with_layers(offered)


def _with_layers(names: frozenset[str]) -> frozenset[str]:
    return names | {layer.offers.capability for layer in layers() if layer.over.capability in names}


def routes(settings: Settings) -> Routes:
    """Needs no credentials and connects to nothing. Raises `SetupError`."""
    for name, it in settings.adapters.items():
        if it.options and name != it.backend and "backend" not in it.model_fields_set:
            raise SetupError(
                f'adapters.{name} has options and no backend. Name one, such as backend = "http". If no '
                f"such adapter was meant, look for a misspelt SHOPHAND_ADAPTERS__{name.upper()}__… variable."
            )
    used = {adapter for shop in settings.shops.values() for adapter in shop.adapters}
    offered = {adapter: sorted(capabilities_of(settings, adapter)) for adapter in sorted(used)}
    foreign = {shop_id: withheld(shop.packs) for shop_id, shop in settings.shops.items()}
    return {
        shop_id: {
            name: adapter
            for adapter in reversed(shop.adapters)
            for name in offered[adapter]
            if name not in foreign[shop_id]
        }
        for shop_id, shop in settings.shops.items()
    }


async def open_backend(runtime: Runtime, adapter: str) -> dict[str, Capability]:
    """Connect an adapter's backend until the runtime ends. Returns its capabilities by name, without layers."""
    settings = runtime.settings
    backend, options = backend_of(settings, adapter), settings.adapters[adapter].options
    opened = await runtime.resources.enter_async_context(backend.open(options, runtime.store))
    # One object may implement several capabilities.
    by_name = {
        vars(base)["capability"]: implementation
        for implementation in opened
        for base in type(implementation).__mro__
        if "capability" in vars(base)
    }
    promised = capabilities_of(settings, adapter) & backend.capabilities(options)
    if missing := promised - by_name.keys():
        raise SetupError(f"The backend of adapter {adapter!r} lists {min(missing)!r} but does not offer it.")
    return {name: by_name[name] for name in promised}
