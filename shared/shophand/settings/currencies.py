"""How large each currency's unit is, only so that a default limit is a sensible amount. No price is converted."""

from decimal import Decimal

# Coarse, and rounded down where a currency tends to weaken, so that time makes a default stricter.
_UNITS_IN_A_DOLLAR = {
    "0.3": "BHD KWD OMR",
    "0.7": "JOD",
    "1": "AUD CAD CHF EUR GBP NZD SGD USD",
    "3": "AED ILS MYR PEN PLN QAR RON SAR TND",
    "5": "BRL CNY DKK HKD",
    "10": "MAD NOK SEK",
    "15": "CZK MXN ZAR",
    "30": "EGP THB TRY TWD UAH",
    "50": "INR PHP RUB",
    "100": "BDT DZD ISK JPY KES RSD",
    "300": "HUF KZT PKR",
    "1000": "ARS CLP IQD KRW NGN",
    "3000": "COP",
    "10000": "IDR UZS",
    "20000": "VND",
}
SCALES = {code: Decimal(units) for units, codes in _UNITS_IN_A_DOLLAR.items() for code in codes.split()}
