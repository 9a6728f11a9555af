"""WooCommerce's product CSV. It translates the column names into the shop's language, but not the values."""

import re
from collections.abc import Iterator
from decimal import Decimal

from shophand_adapters.imports import values
from shophand_adapters.imports.columns import Format
from shophand_adapters.imports.entries import Entry, Offer, Price, Reading, key_of, listed, text
from shophand_adapters.imports.rows import BadRow, Row, shown

_SHORTCODE = re.compile(r"\[/?(?:\w+_\w+|caption|gallery|embed|video)\b[^\[\]]*\]")
_NOT_SOLD = {"external": "it is sold on another site", "grouped": "it only groups other products"}


def _kind(row: Row) -> str:
    """Cells read like "simple, virtual" or, from plug-ins, "subscription_variation"."""
    cell = row.cells.get("type", "variation" if "parent" in row.cells else "").lower()
    for kind in ("variation", "variable", *_NOT_SOLD):
        if kind in cell:
            return kind
    return "simple"


def _own_keys(row: Row) -> list[str]:
    number = re.sub(r"[.,]0+$", "", row.cells.get("id", ""))
    codes = (("id", values.code(number)), ("sku", values.code(row.cells.get("sku", ""))))
    return [f"{name}:{code}" for name, code in codes if code and not values.is_rounded(code)]


def _keys(row: Row) -> list[str]:
    if _kind(row) == "variation":
        if not (parent := values.code(row.cells.get("parent", ""))):
            raise BadRow("it is a variation that names no parent")
        return [parent.lower().replace(" ", "") if parent.lower().startswith("id:") else f"sku:{parent}"]
    if "title" not in row.cells:
        raise BadRow("it has no name")
    keys = _own_keys(row) or [f"name:{text(row, 'title')}"]
    return keys if _kind(row) == "variable" else keys[:1]


def _build(key: str, rows: list[Row], reading: Reading) -> Iterator[Entry]:
    variations = [row for row in rows if _kind(row) == "variation"]
    heads = [row for row in rows if _kind(row) != "variation"]
    for number, head in enumerate(heads):
        if number and not key.startswith("name:"):
            reading.skip(head, f"it repeats the ID or SKU on line {heads[0].line}")
            continue
        kind, own = _kind(head), []
        if kind in _NOT_SOLD:
            reading.warn(head.line, f"{_NOT_SOLD[kind]}: not offered")
        elif variations and (kind == "variable" or "type" not in head.cells):
            own, variations = variations, []
        elif kind == "variable":
            reading.warn(head.line, "the file has none of its variations: not offered")
        else:
            own = [head]
        yield _entry(f"{key}\n{number}" if number else key, head, own, reading)
    for row in variations:
        reading.skip(row, f"its parent {shown(row.cells['parent'])} is no variable product in the file")


def _entry(key: str, head: Row, rows: list[Row], reading: Reading) -> Entry:
    offers = reading.offers(rows, lambda row: _offer(row, head, reading))
    chosen = {values.fold(name) for offer in offers for name in offer.options}
    # The deepest of "Kitchen, Kitchen > Kettles" is the category; the others can still be searched for.
    categories = sorted(listed(head.cells.get("category", "")), key=lambda path: -path.count(">"))
    description = "\n".join(
        values.prose(_SHORTCODE.sub("", head.cells[name].replace("\\n", "\n")))
        for name in ("summary", "description")
        if name in head.cells
    )
    return Entry(
        line=head.line,
        key=key,
        title=text(head, "title"),
        active=reading.is_on(head, "published") and head.cells.get("visibility", "").lower() != "hidden",
        offers=offers,
        description=description,
        brand=", ".join(listed(head.cells.get("brand", ""))),
        category=categories[0] if categories else "",
        tags=listed(head.cells.get("tags", "")) + categories[1:],
        attributes={
            name: value for name, value in _attributes(head).items() if values.fold(name) not in chosen
        },
        image=re.split(r",\s*(?=https?:)|, ", head.cells.get("image", ""))[0],
    )


def _offer(row: Row, head: Row, reading: Reading) -> Offer:
    if "price" in row.cells:
        # WooCommerce keeps prices finer than the currency, and rounds them when it sells.
        price = reading.price(row, rounded=True)
    else:
        price = Price(reading.money(Decimal(0)))
        reading.warn(row.line, "it has no regular price: not offered")
    if row.cells.get("stock", "").lower() == "parent":
        # The variations share one figure, so none of them can claim it.
        row = Row(row.line, {name: cell for name, cell in row.cells.items() if name != "stock"})
    stock = reading.stock(row, backorders=bool(values.switch(row.cells.get("backorders", ""))))
    offer = Offer(row, "", reading.code(row), {}, price, stock)
    if row is not head:
        offer.options = _attributes(row)
        offer.key = "\n".join(_own_keys(row)[:1] if "id" in row.cells else [offer.sku, key_of(offer.options)])
        offer.active = reading.is_on(row, "published")
    return offer


def _attributes(row: Row) -> dict[str, str]:
    numbers = (name.removeprefix("value") for name in row.cells if name.startswith("value"))
    return {
        text(row, f"option{number}") or f"Option {number}": text(row, f"value{number}").replace("\\,", ",")
        for number in sorted(numbers, key=int)
    }


# English, Russian, Turkish, German, French and Spanish. Translations have changed between releases.
WOOCOMMERCE = Format(
    name="WooCommerce CSV",
    rank=2,
    columns={
        "id": "ID|Kimlik",
        "type": "Type|Тип|Tür|Typ|Tipo",
        "sku": "SKU|Артикул|Stok kodu (SKU)|Stok kodu|Ürün kodu|Artikelnummer|UGS",
        "title": "Name|Имя|Название|Наименование|İsim|Ad|Nom|Nombre",
        "published": "Published|Опубликован|Опубликовано|Yayımlanmış|Yayınlanmış|Yayımlandı|Yayınlandı"
        "|Veröffentlicht|Publié|Publicado",
        "visibility": "Visibility in catalog|Visibility in catalogue|Видимость в каталоге"
        "|Katalogda görünürlük|Sichtbarkeit im Katalog|Visibilité dans le catalogue"
        "|Visibilidad en el catálogo",
        "summary": "Short description|Краткое описание|Короткое описание|Kısa açıklama|Kurzbeschreibung"
        "|Description courte|Descripción corta",
        "description": "Description|Описание|Açıklama|Beschreibung|Descripción",
        "sale_start": "Date sale price starts|Дата начала действия скидки"
        "|Дата начала действия продажной цены|İndirimli fiyatın başladığı tarih"
        "|Datum, an dem Angebotspreis beginnt|Date de début de promo|Día en que empieza el precio rebajado",
        "sale_end": "Date sale price ends|Дата окончания действия скидки"
        "|Дата окончания действия продажной цены|İndirimli fiyatın bittiği tarih"
        "|Datum, an dem Angebotspreis endet|Date de fin de promo|Día en que termina el precio rebajado",
        "availability": "In stock?|В наличии?|Наличие|Stokta?|Stokta mı?|Vorrätig?|En stock ?|¿Existencias?"
        "|¿En inventario?|¿Hay existencias?",
        "stock": "Stock|Запасы|Stok|Bestand|Lager|Lagerbestand|Inventario",
        "backorders": "Backorders allowed?|Возможен ли предзаказ?|Задержанный заказ возможен?"
        "|Yok satmaya izin?|Lieferrückstande erlaubt?|Autoriser les commandes de produits en rupture ?"
        "|¿Permitir reservas de productos agotados?",
        "sale_price": "Sale price|Акционная цена|Цена распродажи|İndirimli satış fiyatı|İndirimli fiyat"
        "|Angebotspreis|Tarif promo|Prix promo|Precio rebajado|Precio de oferta",
        "price": "Regular price|Базовая цена|Обычная цена|Normal fiyat|Regulärer Preis|Normaler Preis"
        "|Tarif régulier|Prix régulier|Precio normal|Precio regular",
        "currency": "Currency|Валюта|Para birimi|Währung|Devise|Moneda",
        "category": "Categories|Категории|Kategoriler|Kategorien|Catégories|Categorías",
        "tags": "Tags|Метки|Etiketler|Schlagwörter|Étiquettes|Etiquetas",
        "brand": "Brands|Brand|Бренды|Markalar|Marken|Marques|Marcas",
        "image": "Images|Изображения|Görseller|Bilder|Imágenes",
        "parent": "Parent|Родительский|Ebeveyn|Übergeordnetes Produkt|Superior",
        "option#": "Attribute # name|Название атрибута #|Имя атрибута #|Nitelik # ismi|Attribut # Name"
        "|Nom de l’attribut #|Nombre del atributo #",
        "value#": "Attribute # value(s)|Значения атрибутов #|Значение(-я) аттрибута(-ов) #"
        "|Nitelik # değer(ler)i|Attribut # Wert(e)|Valeur(s) de l’attribut #|Valor(es) del atributo #",
    },
    fits=lambda fields: {"title", "price"} <= fields and bool({"type", "parent", "published"} & fields),
    keys=_keys,
    build=_build,
)
