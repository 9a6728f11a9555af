import csv
import io
import re
import tracemalloc
import zipfile
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from shophand.errors import SetupError
from shophand_adapters.imports import limits
from tests.adapters.imports.files import CATALOGS, column, feed, read, refusal

ITEM = "<g:id>1</g:id><title>Tea</title><g:price>3 USD</g:price>"


def workbook(sheets, **options):
    """`sheets` maps a name to rows. A cell may be a pair of a value and its number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for line, row in enumerate(rows):
                for place, cell in enumerate(row):
                    value, code = cell if isinstance(cell, tuple) else (cell, None)
                    page.write(line, place, value, code and book.add_format({"num_format": code}))
    return file.getvalue()


@settings(max_examples=60)
@given(
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1251"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    case=st.sampled_from([str.lower, str.upper, " {} ".format]),
    above=st.lists(st.sampled_from([[], ["Прайс-лист, январь"], ["sep=;"], ["", "", ""]]), max_size=3),
    order=st.permutations(range(3)),
)
def test_a_file_reads_the_same_however_it_is_saved(
    separator, mark, ending, encoding, quoting, case, above, order
):
    rows = [
        [case("Название"), case("Цена"), case("Описание")],
        ['Чайник "Утро"; 2 л', f"2490{mark}5", "Стальной чайник,\nсо свистком"],
        ["", "", ""],
        ["Кружка", f"349{mark}50", ""],
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows(above + [[row[index] for index in order] for row in rows])
    report = read(
        text.getvalue().replace("\n", ending).encode(encoding), "RUB", None if "8" in encoding else encoding
    )
    assert column(report, "line", "title", "price") == [
        (len(above) + 2, 'Чайник "Утро"; 2 л', "2490.50"),
        (len(above) + 5, "Кружка", "349.50"),
    ]
    assert not report.skipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1251"])
def test_an_evident_encoding_need_not_be_named(encoding):
    content = "name;price\nЧайник заварочный;3\nКружка большая;5\n".encode(encoding)
    assert column(read(content), "title") == ["Чайник заварочный", "Кружка большая"]


@pytest.mark.parametrize("title", ["Чайник заварочный", "Café crème à emporter", "Größe für Männer"])
def test_one_damaged_byte_does_not_turn_utf8_into_a_code_page(title):
    assert "not UTF-8 at" in refusal(f"name;price\n{f'{title};3{chr(10)}' * 50}".encode() + b"Th\xe9;4\n")


def test_utf8_that_begins_with_much_plain_text_stays_utf8():
    plain = "".join(f"Tea {n};1;{'plain words ' * 2000}\n" for n in range(10))
    assert column(read(f"name;price;description\n{plain}Thé;3\n".encode()), "title")[-1] == "Thé"


def test_text_whose_encoding_is_not_evident_is_refused_until_it_is_named():
    encoding = "cp1254"
    content = f"name;price;description\nTea;1;{'plain words ' * 2000}\nÇay bardağı;3,50 TL\n".encode(encoding)
    assert re.search("not UTF-8 at .* Save the file as UTF-8 .*--encoding", refusal(content, None))
    assert column(read(content, None, encoding), "title") == ["Tea", "Çay bardağı"]
    assert "--encoding: 'hex' is unknown" in refusal(content, None, "hex")


def test_xml_is_read_by_its_declaration_or_the_named_encoding():
    text = feed(ITEM.replace("Tea", "Thé"))
    declared = ('<?xml version="1.0" encoding="windows-1252"?>' + text).encode("cp1252")
    assert "Save the file as UTF-8" in refusal(text.encode("cp1252"))
    for report in read(declared), read(text.encode("utf-16")), read(text.encode("cp1252"), None, "latin_1"):
        assert column(report, "title") == ["Thé"]


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ('name\tprice\n"Big" bed\t1\nRug\t2\n', ['"Big" bed', "Rug"]),
        ('name\tprice\n"Big bed\t1\nShelf 12"\t2\n', ['"Big bed', 'Shelf 12"']),
        ('name,price\n"Big bed,1\nRug,2\n', ['"Big bed', "Rug"]),
        ('name,meta,price\nBed,"a=\\"b\\" c\nd",1\n"Rug" ,,2\n', ["Bed", "Rug"]),
    ],
)
def test_a_stray_quote_swallows_no_rows(text, titles):
    assert column(read(text), "title", "price") == list(zip(titles, ["1.00", "2.00"], strict=True))


def test_a_price_split_by_its_own_comma_is_not_read_as_its_first_half():
    report = read("name,price,stock\nTea,3,50,7\nRum,4,50,\nMug,5,7,\n")
    assert (column(report, "title"), [line for line, _ in report.skipped]) == (["Mug"], [2, 3])


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}], ids=["shared texts", "inline texts"])
def test_a_workbook_is_read_by_what_its_cells_hold(options):
    rows = [
        ["Price list"],
        [],
        ["Name", None, "SKU", "Price"],
        ["Tea", None, (42, "0000"), (1.234, '0.000 "JOD"')],
    ]
    rows += [
        ["Mug", None, 7, 0.1 + 0.2],
        ["Jam", None, None, (date(2027, 5, 1), "d-mmm")],
        ["Pot", None, None, "2,5"],
    ]
    report = read(workbook({"Notes": [["Read me"]], "Stock": rows}, **options), None)
    assert column(report, "line", "sku", "price") == [
        (4, "0042", "1.234"),
        (5, "7", "0.300"),
        (7, None, "2.500"),
    ]
    assert list(report.skipped) == [(6, "'2027-05-01' is not a price")]


def test_two_sheets_of_products_are_not_chosen_between():
    rows = [["Name", "Price"], ["Tea", 3]]
    assert "'2026' and '2027' each hold a catalog" in refusal(workbook({"2026": rows, "2027": rows}))


def bomb():
    file = io.BytesIO(workbook({"A": [["Name", "Price"], ["Tea", 3]]}))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/filler.xml", b" " * 20_000_000)
    return file.getvalue()


def laughs(text):
    chain = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return feed(ITEM.replace("Tea", text), prolog=f'<!DOCTYPE rss [<!ENTITY e0 "ha">{chain}]>')


BAD_FILES = {
    "declares XML entities": lambda: laughs("&e10;"),
    "Remove its <!DOCTYPE>": lambda: laughs("&e0;"),
    "unpacks to": bomb,
    "XML is broken or cut short": lambda: feed(ITEM, ITEM)[:-30],
    "Excessive depth": lambda: feed("<a>" * 5000),
    "No <item> ends within": lambda: feed("<a/>" * (limits.ROW_SIZE // 3)),
    "Line 3 is longer": lambda: "name,price\nTea,3\n" + "x" * (limits.ROW_SIZE + 1),
    "Line 3 opens a quoted cell": lambda: 'name,price,description\nTea,3,\nMug,4,"Cut sh',
    "limit of 5,000 rows": lambda: "Handle,Title,Price\n" + "tee,Tee,1\n" * 5001,
    "workbook is damaged": lambda: workbook({"A": [["Name", "Price"]]})[:-100],
    ".xls": lambda: b"\xd0\xcf\x11\xe0" + bytes(100),
    "empty": lambda: "",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_broken_or_hostile_file_is_refused_with_its_cause(cause):
    assert cause in refusal(BAD_FILES[cause]())


def test_an_external_entity_is_never_read(tmp_path):
    (tmp_path / "private").write_text("<unclosed")
    prolog = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert "declares XML entities" in refusal(feed(ITEM.replace("Tea", "&x;"), prolog=prolog))


def test_an_oversized_or_missing_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "the limit is 1,073,741,824" in refusal(tmp_path / "huge.csv")
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "not a file" in refusal(tmp_path)


SAMPLES = [path.read_bytes() for path in sorted(CATALOGS.iterdir())]
SAMPLES.append(workbook({"A": [["Name", "Price"], ["Tea", 3.5]]}))


@settings(max_examples=200)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 20), st.binary(max_size=3))
def test_a_damaged_file_gives_a_report_or_a_message(sample, where, cut, noise):
    at = int(where * len(sample))
    try:
        report = read(sample[:at] + noise + sample[at + cut :], "JOD")
    except SetupError as error:
        assert str(error).startswith("Cannot import")
    else:
        assert report.variants == len(column(report, "price")) > 0


def test_memory_does_not_grow_with_rows_that_lie_far_apart(tmp_path):
    def peak(products):
        path = tmp_path / f"{products}.csv"
        rows = (f"p{n},Tee,{size},5,{n}{'x' * 2000}\n" for size in "SM" for n in range(products))
        path.write_text("Handle,Title,Option1 Value,Price,SKU\n" + "".join(rows))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read(path).items()) == 2 * products
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak(200)
    assert peak(1200) < small + 500_000  # The file grew by 4 MB.
