"""Each module shares one event loop, one browser and one shop. Each visitor has a fresh profile."""

import shutil

import pytest_asyncio
from playwright.async_api import async_playwright, expect

from shophand.clock import new_id
from shophand.settings import Settings
from shophand_evals.standin import Demo
from tests.browser.harness import DESKTOP, Visitor, running_shop
from tests.support.servers import SECRET, unavailable

ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

expect.set_options(timeout=30_000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    if not (program := shutil.which("chromium")):
        unavailable("chromium is not on PATH")
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=program, args=ONLY_LOOPBACK)
        yield launched
        await launched.close()


@pytest_asyncio.fixture(loop_scope="module")
async def arrive(browser):
    """Makes visitors. The test fails if a script of ours threw or broke a page's policy."""
    visitors = []

    async def new_visitor(viewport=DESKTOP, locale="en-US"):
        context = await browser.new_context(viewport=viewport, locale=locale, reduced_motion="reduce")
        visitors.append(Visitor(await context.new_page()))
        return visitors[-1]

    yield new_visitor
    for visitor in visitors:
        await visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_shop(mongodb_url, mongodb):
    database = f"test_{new_id()[-12:]}"
    settings = Settings().changed(
        mongodb={"url": mongodb_url, "database": database}, gateway={"secret": SECRET, "port": 0}
    )
    async with running_shop(settings) as shop:
        yield shop
    mongodb.drop_database(database)


@pytest_asyncio.fixture(loop_scope="module")
async def shop(shared_shop):
    shared_shop.model.driver = Demo()
    return shared_shop
