from shophand_adapters.builtin.demo import seed
from shophand_adapters.checking import check_backend
from tests.support.servers import runtime_for


async def contents(store_name, mongodb, *, of=None):
    database = mongodb[store_name]
    return {name: list(database[name].find()) for name in of or database.list_collection_names()}


async def test_the_built_in_shop_passes_and_is_written_to_only_as_a_test_shop(settings, mongodb):
    async with runtime_for(settings) as runtime:
        await seed(runtime.store, "demo")
        before = await contents(settings.mongodb.database, mongodb)
        looked = await check_backend(runtime, "builtin", customer="demo", timeout=60)
        after = await contents(settings.mongodb.database, mongodb)
        assert {name: found for name, found in after.items() if found} == {
            name: found for name, found in before.items() if found
        }
        assert looked.failures == []
        assert {finding.seen for finding in looked.having("skipped")} == {
            "It writes. On a test shop, add --test-shop."
        }

        tried = await check_backend(runtime, "builtin", customer="demo", test_shop=True, timeout=60)
        assert [finding for finding in tried.findings if finding.status != "passed"] == []
        assert len(tried.findings) > 50
