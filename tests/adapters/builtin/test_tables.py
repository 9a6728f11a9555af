from shophand.discovery import declared_in
from shophand.store import Table
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.shelf import CATALOGS, PRODUCTS


def test_some_part_prepares_each_table_so_that_the_checker_can_follow_it_from_the_start():
    parts = declared_in("shophand_adapters.builtin.parts", Part)
    prepared = {table.name for part in parts for table in part.tables}
    declared = {table.name for table in declared_in("shophand_adapters.builtin", Table)}
    made_by_an_import = {CATALOGS.name, PRODUCTS.name}
    assert "shop_coupon_uses" in declared
    assert declared - prepared <= made_by_an_import
