"""Times `shophand import --json` on made-up catalogs, and takes its peak memory.

    python -m tests.bench catalog_import [--variants N] [--dry-run] [FORMAT ...]

A product's four variants lie a quarter of the file apart. Without --dry-run it writes to a database of its
own, which it drops.
The CPU is the command's, without MongoDB's. All six formats take about three minutes.
"""

import argparse
import csv
import os
import random
import re
import subprocess
import sys
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from pymongo import MongoClient

TARGET_SECONDS = 30
SIZES = ("S", "M", "L", "XL")


def variants(count):
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 9))) for _ in range(5000)]
    for size in SIZES:
        for number in range(count // len(SIZES)):
            own = random.Random(number)
            title, text = " ".join(own.choices(words, k=3)), " ".join(own.choices(words, k=50))
            yield number, size, f"{title} {number}", text, f"{rng.randint(100, 99999) / 100:.2f}"


def shopify(count):
    names = "Handle,Title,Body (HTML),Vendor,Type,Option1 Name,Option1 Value,Variant SKU,Variant Price"
    yield [*names.split(","), "Variant Inventory Qty", *(f"Other {n}" for n in range(38))]
    for number, size, title, text, price in variants(count):
        head = [title, f"<p>{text}</p>", "Acme", f"Kind {number % 50}", "Size"] if size == "S" else [""] * 5
        yield [f"p-{number}", *head, size, f"{number}-{size}", price, 5, *["", "true"] * 19]


def woocommerce(count):
    names = "Type,SKU,Name,Published,Description,Regular price,Stock,Parent,Attribute 1 name"
    yield [*names.split(","), "Attribute 1 value(s)"]
    for number, size, title, text, price in variants(count):
        yield ["variation", f"{number}-{size}", title, 1, "", price, 5, f"p-{number}", "Size", size]
        if size == "XL":
            yield ["variable", f"p-{number}", title, 1, f"<p>{text}</p>", "", "", "", "Size", "S, M, L, XL"]


def google(count):
    yield ["id", "item_group_id", "title", "description", "link", "size", "price", "availability"]
    for number, size, title, text, price in variants(count):
        link = f"https://shop.example/{number}"
        yield [f"{number}-{size}", f"p-{number}", title, text, link, size, f"{price} USD", "in_stock"]


def sheet(count):
    """The dearest shape: every row is a product."""
    yield ["Name", "SKU", "Description", "Price", "Stock"]
    for number, size, title, text, price in variants(count):
        yield [f"{title} {size}", f"{number}-{size}", f"{text[:120]} {size}", float(price), 5]


def write_text(path, rows, separator=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def write_xml(path, rows):
    names = next(rows)
    with path.open("w") as file:
        file.write('<rss xmlns:g="http://base.google.com/ns/1.0"><channel>\n')
        for row in rows:
            tags = (f"<g:{name}>{escape(cell)}</g:{name}>" for name, cell in zip(names, row, strict=True))
            file.write(f"<item>{''.join(tags)}</item>\n")
        file.write("</channel></rss>")


def write_xlsx(path, rows):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as workbook:
        page = workbook.add_worksheet()
        for line, row in enumerate(rows):
            page.write_row(line, 0, row)


FORMATS = {
    "shopify.csv": (shopify, write_text),
    "woocommerce.csv": (woocommerce, write_text),
    "google.tsv": (google, partial(write_text, separator="\t")),
    "google.xml": (google, write_xml),
    "sheet.csv": (sheet, write_text),
    "sheet.xlsx": (sheet, write_xlsx),
}


def make(path, count):
    rows, write = FORMATS[path.name]
    write(path, rows(count))


def measure(path, count, flags, database):
    command = [sys.executable, "-m", "shophand_cli", "import", path, "--currency", "USD", "--json", *flags]
    result = path.with_suffix(".json")
    started = time.perf_counter()
    with result.open("w") as out:
        environment = os.environ | {"SHOPHAND_MONGODB__DATABASE": database}
        child = subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE, env=environment, text=True)
        errors = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    assert status == 0, errors
    with result.open() as out:
        assert re.search(rf'"purchasable": {count}\b', out.read(500))
    print(
        f"{path.name:16}{path.stat().st_size / 1e6:8.0f}{seconds:8.1f}{usage.ru_utime + usage.ru_stime:8.1f}"
        f"{usage.ru_maxrss / 1024:8.0f}  {'over' if seconds > TARGET_SECONDS * count / 100_000 else ''}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(FORMATS), help=", ".join(FORMATS))
    parser.add_argument("--variants", type=int, default=100_000)
    parser.add_argument("--dry-run", action="store_true")
    args = parser.parse_args()
    database, count = f"bench_{uuid.uuid4().hex[:8]}", args.variants // 4 * 4
    print(f"{'':16}{'file MB':>8}{'s':>8}{'CPU s':>8}{'peak MB':>8}")
    for name in args.formats:
        with TemporaryDirectory() as folder:
            path = Path(folder, name)
            # In a process of its own, as a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(make, path, count).result()
            try:
                measure(
                    path, count, ["--dry-run"] if args.dry_run else ["--data-dir", f"{folder}/d"], database
                )
            finally:
                if url := os.environ.get("SHOPHAND_MONGODB__URL"):
                    with MongoClient(url) as client:
                        client.drop_database(database)


if __name__ == "__main__":
    main()
