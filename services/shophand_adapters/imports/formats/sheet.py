"""A plain sheet: a name and a price in each row, and whatever else it has that we know."""

from collections.abc import Iterator

from shophand_adapters.imports import values
from shophand_adapters.imports.columns import Format
from shophand_adapters.imports.entries import Entry, Reading, text
from shophand_adapters.imports.flat import TRAITS, code_of, flat_entry
from shophand_adapters.imports.formats.woocommerce import WOOCOMMERCE
from shophand_adapters.imports.rows import BadRow, Row


def _keys(row: Row) -> list[str]:
    if not (title := text(row, "title")):
        raise BadRow("it has no name")
    if values.is_total(title) and not code_of(row):
        raise BadRow("it is a total, not a product")
    status = row.cells.get("status", "")
    if values.switch(status) is None and values.availability(status):
        row.cells.setdefault("availability", row.cells.pop("status"))
    if not TRAITS.keys().isdisjoint(row.cells):
        return [f"group:{title}"]
    return [f"sku:{code}" if (code := code_of(row)) else f"name:{title}"]


def _build(key: str, rows: list[Row], reading: Reading) -> Iterator[Entry]:
    # With no code and no options, nothing says that two rows of one name are one product.
    products: dict[object, list[Row]] = {}
    for row in rows:
        products.setdefault(row.line if key.startswith("name:") else text(row, "title"), []).append(row)
    for number, own in enumerate(products.values()):
        if entry := flat_entry(f"{key}\n{number}" if number else key, own, reading):
            yield entry


def _also(field: str, names: str) -> str:
    return f"{names}|{WOOCOMMERCE.columns[field]}"


SHEET = Format(
    name="Plain sheet",
    rank=9,
    columns={
        "title": "Product name|Item name|Product title|Name|Title|Product|Item|Наименование товара"
        "|Название товара|Наименование|Название|Товар|Имя|Ürün adı|Ürün|İsim|Ad|Produktname|Artikelname"
        "|Artikelbezeichnung|Bezeichnung|Produkt|Artikel|Nom du produit|Nom|Désignation|Produit"
        "|Nombre del producto|Nombre|Producto",
        "price": "Price|Unit price|Retail price|Selling price|Product price|Item price|Цена|Розничная цена"
        "|Цена продажи|Стоимость|Fiyat|Satış fiyatı|Birim fiyat|Preis|Verkaufspreis|Einzelpreis|Prix"
        "|Prix de vente|Prix unitaire|Precio|Precio de venta|Precio unitario|PVP",
        "regular_price": _also("price", "List price"),
        "sale_price": _also("sale_price", "Discount price|Discounted price|Special price|Цена со скидкой"),
        "sale_start": WOOCOMMERCE.columns["sale_start"],
        "sale_end": WOOCOMMERCE.columns["sale_end"],
        "compare_at": "Compare at price|Old price|Original price|Was|Старая цена|Eski fiyat|Alter Preis"
        "|Ancien prix|Precio anterior",
        "currency": _also("currency", "Currency code"),
        "id": "ID|Product ID|Item ID",
        "sku": _also("sku", "SKU|Code|Product code|Item code|Item number|Код|Art.-Nr.|Référence|Código"),
        "description": _also("description", "Product description"),
        "brand": _also("brand", "Brand|Vendor|Manufacturer|Бренд|Производитель|Marka|Marke|Marque|Marca"),
        "category": _also(
            "category", "Category|Product type|Type|Категория|Kategori|Kategorie|Catégorie|Categoría"
        ),
        "tags": WOOCOMMERCE.columns["tags"],
        "stock": _also(
            "stock",
            "Stock|Stock quantity|Quantity|Qty|Inventory|In stock|Остаток|Количество|Adet|Menge|Quantité"
            "|Cantidad|Existencias",
        ),
        "availability": "Availability|Available|Stock status|Наличие|В наличии|Verfügbarkeit|Disponibilité"
        "|Disponibilidad",
        "status": _also(
            "published", "Published|Active|Is active|Status|Product status|Enabled|Статус|Durum|Statut|Estado"
        ),
        "image": _also("image", "Image|Image URL|Image link|Photo|Изображение|Фото|Görsel|Bild|Imagen"),
        "url": "URL|Link|Product URL|Ссылка",
        "color": "Color|Colour|Цвет|Renk|Farbe|Couleur",
        "size": "Size|Размер|Beden|Größe|Taille|Talla",
        "material": "Material|Материал|Malzeme|Matière",
        "variant": "Variant|Variant title|Option|Вариант|Varyant|Variante",
    },
    fits=lambda fields: {"title", "price"} <= fields,
    keys=_keys,
    build=_build,
)
