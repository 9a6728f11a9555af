import csv
from pathlib import Path

import pytest

from shophand_adapters.imports.values import prose
from tests.adapters.imports.files import CATALOGS, column, feed, read, refusal

REAL = Path(__file__).parents[4] / "shared/data/catalogs"


@pytest.mark.skipif(not REAL.exists(), reason="the real exports are not beside this checkout")
def test_real_exports_give_their_known_results():
    with (REAL / "expected.tsv").open() as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert cases
    for case in cases:
        report = read(REAL / case["file"], case["currency"])
        counts = ("products", "variants", "purchasable")
        assert [getattr(report, name) for name in counts] == [int(case[name]) for name in counts], case
        assert float(case["one_price"].split()[0]) in map(float, column(report, "price")), case


def test_shopify_variants_take_their_status_from_the_first_row():
    report = read(CATALOGS / "made_shopify_export.csv")
    assert column(report, "title", "options", "sku", "price", "purchasable") == [
        ("Garden hose", {"Bore": '1/2"'}, "0042", "19.90", True),
        ("Garden hose", {"Bore": '3/4"'}, "0042", "0.00", False),
        ("Rake", {"Size": "S"}, None, "12.00", False),
        ("Rake", {"Size": "L"}, None, "14.00", False),
        ("Garden hose", {}, None, "25.00", False),
    ]
    assert (report.products, len(report.skipped)) == (3, 0)


def test_shopify_rows_may_lie_apart_and_one_with_no_product_is_reported():
    report = read(
        "Title,URL handle,Option1 name,Option1 value,Price,Price / EUR\n"
        ",tee,,M,12,99\nCap,cap,,,5,99\n,lost,,S,1,99\nTee,tee,Size,S,10,99\n,tee,,M,13,99\nTotal,,,,41,\n"
    )
    assert column(report, "title", "options", "price") == [
        ("Tee", {"Size": "M"}, "12.00"),
        ("Tee", {"Size": "S"}, "10.00"),
        ("Cap", {}, "5.00"),
    ]
    assert list(report.skipped) == [
        (4, "no row of the handle 'lost' has a title"),
        (6, "it repeats the variant on line 2"),
        (7, "it is a total, not a product"),
    ]


def test_shopify_stock_counts_as_sold_out_only_where_it_is_tracked():
    report = read(
        "Handle,Title,Variant Price,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy\n"
        "a,A,1,shopify,0,deny\nb,B,1,shopify,-2,continue\nc,C,1,,0,deny\nd,D,1,shopify,4,deny\n"
    )
    assert column(report, "stock", "availability") == [
        (0, "out_of_stock"),
        (0, "backorder"),
        (None, "unknown"),
        (4, "in_stock"),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "ID;Type;Name;Published;In stock?;Sale price;Regular price;Parent;Attribute 1 name;Attribute 1 value(s)",
        "ID;Тип;Имя;Опубликован;Наличие;Акционная цена;Базовая цена;Родительский;Название атрибута 1;"
        "Значения атрибутов 1",
        "Kimlik;Tür;İsim;Yayımlanmış;Stokta?;İndirimli satış fiyatı;Normal fiyat;Ebeveyn;Nitelik 1 ismi;"
        "Nitelik 1 değer(ler)i",
        "ID;Typ;Name;Veröffentlicht;Vorrätig?;Angebotspreis;Regulärer Preis;Übergeordnetes Produkt;"
        "Attribut 1 Name;Attribut 1 Wert(e)",
        'ID;Type;Nom;Publié;"En Stock&nbsp;?";Tarif promo;Tarif régulier;Parent;"Nom de l&rsquo;attribut 1";'
        "Valeur(s) de l’attribut 1 ",
        "ID;Tipo;Nombre;Publicado;¿Existencias?;Precio rebajado;Precio normal;Superior;Nombre del atributo 1;"
        "Valor(es) del atributo 1",
    ],
)
@pytest.mark.parametrize("case", [str, str.upper])
def test_woocommerce_is_read_in_six_languages(header, case):
    rows = "2;variation;Tee - S;1;0;8;10;id:1;Size;S\n1;variable;Tee;1;1;;;;Size;S, M\n3;simple;Cap;'-1;1;;5"
    report = read(f"{case(header)}\n{rows}".replace("&NBSP;", "&nbsp;").replace("&RSQUO;", "&rsquo;"))
    assert (report.format, report.unused_columns) == ("WooCommerce CSV", [])
    assert column(report, "title", "options", "price", "availability", "purchasable") == [
        ("Tee", {"Size": "S"}, "8.00", "out_of_stock", True),
        ("Cap", {}, "5.00", "in_stock", False),
    ]


def test_woocommerce_keeps_long_skus_and_does_not_offer_external_products():
    report = read(CATALOGS / "made_woo_cp1252.csv", "EUR")
    assert report.encoding == "Windows-1252"
    assert column(report, "title", "sku", "price") == [
        ("Café crème tee", None, "18.00"),
        ("Café crème tee", None, "22.00"),
        ("Gift wrap", "90000012345678901", "3.50"),
    ]
    assert list(report.warnings) == [(3, "it is sold on another site: not offered")]


def test_woocommerce_withholds_what_its_shop_would_not_sell():
    report = read(
        "ID,Type,Name,Published,Visibility in catalog,Regular price,Parent\n1,variable,Draft,-1,,,\n"
        "2,variation,,1,,5,id:1\n3,variable,Live,1,,,\n4,variation,,0,,5,id:3\n5,variation,,1,,8.2645,id:3\n"
        "6,simple,Hidden,1,hidden,5,\n7,simple,Unpriced,1,,,\n8,variation,,1,,5,id:99\n9,simple,Odd,maybe,,5,\n"
    )
    assert [item["line"] for item in report.items() if item["purchasable"]] == [6]
    assert "8.26" in column(report, "price")
    assert [line for line, _ in report.skipped] == [9]
    assert [line for line, _ in report.warnings] == [6, 8, 10]


@pytest.mark.parametrize(
    ("start", "end", "price"),
    [
        ("", "", "8.00"),
        ("2027-01-01 0:00:00", "2027-01-15", "8.00"),
        ("", "2027-01-14 23:59:59", "10.00"),
        ("2027-01-16", "", "10.00"),
        ("", "01.02.2027", "8.00"),
        ("3/4/2026", "", "8.00"),
        ("", "3/4/2026", "10.00"),
        ("2027-03-01", "2027-02-01", "10.00"),
        ("", "3/4/2027", None),
        ("", "46000", "10.00"),
        ("", "1/2/2027", None),
        ("", "soon", None),
    ],
)
def test_a_sale_price_counts_only_within_its_dates(start, end, price):
    header = "Type,Name,Regular price,Sale price,Date sale price starts,Date sale price ends"
    report = read(f"{header}\nsimple,Cap,1\nsimple,Tee,10,8,{start},{end}")
    assert column(report, "price")[1:] == ([price] if price else [])
    assert len(report.skipped) == (price is None)


@pytest.mark.parametrize(("other", "ends"), [("25/03/2027", "2027-02-04"), ("3/25/2027", "2027-03-03")])
def test_the_files_other_dates_tell_whether_the_day_comes_first(other, ends):
    report = read(f"Name,Price,Sale price,Date sale price ends\nTee,10,8,03/02/2027\nCap,5,4,{other}")
    assert column(report, "sale")[0] == {"price": "8.00", "starts": None, "ends": f"{ends}T00:00:00Z"}


def test_a_feed_groups_its_items_and_ignores_the_shipping_price():
    report = read(CATALOGS / "made_google_feed.xml", None)
    assert (report.products, report.currency) == (2, "JOD")
    assert column(report, "line", "sku", "price", "compare_at", "availability") == [
        (3, "k-s", "12.750", None, "in_stock"),
        (4, "k-m", "9.125", "12.750", "out_of_stock"),
        (5, "b1", "7.000", None, "unknown"),
    ]


def test_an_atom_feed_is_read_with_its_sale_dates():
    entries = "".join(
        f"<entry><g:id>{end}</g:id><title>Tee</title><g:price>10 USD</g:price><g:sale_price>8 USD</g:sale_price>"
        f"<g:sale_price_effective_date>2027-01-01T00:00Z/2027-01-15T{end}</g:sale_price_effective_date></entry>"
        for end in ("05:00-0800", "13:00+0300")
    )
    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"'
    report = read(f'\n\n<?xml version="1.0"?><feed {spaces}>{entries}</feed>', None)
    assert column(report, "line", "price") == [(3, "8.00"), (3, "10.00")]


def test_variants_that_differ_only_in_title_can_be_told_apart():
    items = (
        f"<g:id>{size}</g:id><g:item_group_id>t</g:item_group_id><title>Green tea - {size}</title><g:price>3</g:price>"
        for size in ("50 g", "100 g")
    )
    assert column(read(feed(*items)), "title", "options") == [
        ("Green tea", {"Variant": "Green tea - 50 g"}),
        ("Green tea", {"Variant": "Green tea - 100 g"}),
    ]


def test_a_sheet_makes_variants_of_sizes_and_products_of_the_rest():
    report = read(
        "Name,SKU,Size,Price,Status\nTee,,S,5,\nTee,,M,6,draft\nMug,,,3,Sold out\nMug,,,4,\n"
        "Pen,9.00E+16,,1,\nInk,9.00E+16,,2,\nTotal,,,21,\n"
    )
    assert (report.products, report.variants, report.purchasable) == (5, 6, 5)
    assert column(report, "availability")[2] == "out_of_stock"
    assert set(column(report, "sku")) == {None}
    assert ([line for line, _ in report.warnings], [line for line, _ in report.skipped]) == ([6, 7], [8])


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (
            "<p>Kink-<b>free</b>,\nbraided</p><ul><li>A</li><li>B &amp; C</li></ul>",
            "Kink-free, braided\nA\nB & C",
        ),
        ("<style>p {}</style><script>go()</script>One<br>Two", "One\nTwo"),
        ("Fits <5 kg, a<b, R&D&copy", "Fits <5 kg, a<b, R&D&copy"),
        ("Cafe\u0301\x00 \u202emug", "Café mug"),
    ],
)
def test_a_description_becomes_plain_text(cell, text):
    assert prose(cell) == text


def test_a_file_of_something_else_is_refused_naming_what_it_lacks():
    assert "no price column among 'Name', 'Cost'" in refusal("Name,Cost\nTea,3\n")
    assert "not a Google Merchant feed" in refusal("<html><p>Not found</p></html>")
    assert "Line 2: 'free' is not a price" in refusal("Name,Price\nTea,free\n")
