"""A generated catalog, with mugs to buy and reprice, shirts in many variants, and one poster in very many."""

from tests.adapters.shop import listing, usd, variant
from tests.bench.builtin_search import listings


def mugs(size):
    return [
        listing(
            f"mug-{n}",
            title=f"Stoneware mug {n}",
            category="Goods > Mugs",
            variants=[variant(10 + n % 30, id=f"mug-{n}", cost=usd(4), stock=1000)],
        )
        for n in range(size.lines_in_a_change)
    ]


def _in_variants(name, title, count):
    variants = [
        variant(20 + n % 7, id=f"{name}-{n}", options={"Size": str(n % 10), "Print": str(n // 10)}, stock=99)
        for n in range(count)
    ]
    return listing(name, title=title, category="Goods > Printed", variants=variants)


def catalog(size):
    yield from listings(size.products * 3, per_product=3)
    yield from mugs(size)
    yield _in_variants("poster", "Poster", size.variants_of_one_product)
    for n in range(30):
        yield _in_variants(f"shirt-{n}", f"Cotton shirt {n}", size.variants_of_each_shirt)
