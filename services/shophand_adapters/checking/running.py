"""Runs the checks that apply to one adapter."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from shophand.backend.catalog import Catalog
from shophand.discovery import declared_in
from shophand.errors import SetupError
from shophand.runtime import Runtime
from shophand_adapters.backends import open_backend, routes
from shophand_adapters.checking.check import Check, Failed, Finding, Report, Skipped
from shophand_adapters.checking.probe import Probe, Unreachable
from shophand_adapters.credentials import Credentials
from shophand_adapters.remote import ANY_ADAPTER

MAX_SILENCES = 2
"""Checks in a row that get no answer before the rest are given up."""


async def check_backend(
    runtime: Runtime,
    adapter: str,
    *,
    shop: str | None = None,
    test_shop: bool = False,
    customer: str | None = None,
    query: str = "",
    timeout: float | None = None,
    on_finding: Callable[[Finding], None] = lambda _: None,
) -> Report:
    """Open the adapter's backend and try the contract on it. The runtime need not be started.

    Only reads are called, unless `test_shop`: then carts are filled, and changes are made without approval
    and taken back. `customer` is the id of a shopper who has an order, and `query` finds the products to
    use. `timeout` replaces the agent's deadlines for one call. Raises `SetupError`.
    """
    settings = runtime.settings
    shop = shop or settings.default_shop
    if shop not in settings.shops:
        raise SetupError(
            f"There is no shop {shop!r} in the settings. The shops are {', '.join(settings.shops)}."
        )
    catalog_adapter = routes(settings)[shop].get(Catalog.capability)
    backend = await open_backend(runtime, adapter)
    borrowed = {}
    if Catalog.capability not in backend and catalog_adapter:
        borrowed[Catalog.capability] = (await open_backend(runtime, catalog_adapter))[Catalog.capability]
    probe = Probe(
        backend | borrowed,
        shop,
        settings.shops[shop],
        Credentials.among(settings.adapters[adapter].options),
        read_timeout=timeout or settings.agent.read_timeout,
        write_timeout=timeout or settings.approval.backend_timeout,
        query=query,
        customer_id=customer,
    )
    checks = [it for it in declared_in(f"{__package__}.checks", Check) if it.capability in backend]
    checks.sort(key=lambda it: (it.capability != Catalog.capability, it.capability))
    findings: list[Finding] = []
    silences = 0
    for check in checks:
        found = partial(Finding, adapter, check.capability, check.rule)
        try:
            if check.writes and not test_shop:
                raise Skipped("It writes. On a test shop, add --test-shop.")
            await check.run(replace(probe, may_write=check.writes))
        except Skipped as skipped:
            finding = found("skipped", str(skipped))
        except Failed as failed:
            silences = silences + 1 if isinstance(failed, Unreachable) else 0
            mild = check.advisory and failed.fix is None
            seen = probe.credentials.hide(" ".join([str(failed), *getattr(failed, "__notes__", ())]))
            fix = (failed.fix or check.fix).replace(ANY_ADAPTER, ANY_ADAPTER.replace("NAME", adapter.upper()))
            finding = found("warned" if mild else "failed", seen, fix)
        else:
            silences, finding = 0, found("passed")
        findings.append(finding)
        on_finding(finding)
        if silences >= MAX_SILENCES:  # Two failures are on record, and the rest would only repeat them.
            return Report(findings)
    for capability in sorted(backend.keys() - {check.capability for check in checks}):
        findings.append(Finding(adapter, capability, "any rule", "skipped", "This capability has no checks."))
        on_finding(findings[-1])
    return Report(findings)
