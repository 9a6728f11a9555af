"""Catalog files into the built-in shop: Shopify, WooCommerce, Google Merchant and plain sheets."""

from shophand_adapters.imports.importing import Progress, import_catalog
from shophand_adapters.imports.report import Report

__all__ = ["Progress", "Report", "import_catalog"]
