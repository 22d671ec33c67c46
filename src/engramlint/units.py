"""Numbers and units as people write them, in English and German."""

import re
from fractions import Fraction

_TABLE: dict[str, dict[str, int | str]] = {
    "time": {
        "ms millisecond milliseconds millisekunde millisekunden": "0.001",
        "s sec secs second seconds sek sekunde sekunden": 1,
        "min mins minute minutes minuten": 60,
        "h hr hrs hour hours std stunde stunden": 3600,
        "d day days tag tage tagen": 86_400,
        "wk wks week weeks woche wochen": 604_800,
        "fortnight fortnights": 1_209_600,
    },
    # Months and years have no fixed number of days.
    "calendar": {
        "month months monat monate monaten": 1,
        "quarters quartal quartale quartalen": 3,
        "yr yrs year years jahr jahre jahren": 12,
        "decade decades jahrzehnt jahrzehnte": 120,
    },
    "length": {
        "mm millimeter millimeters millimetre millimetres": "0.001",
        "cm centimeter centimeters centimetre centimetres zentimeter": "0.01",
        "m meter meters metre metres metern": 1,
        "km kilometer kilometers kilometre kilometres kilometern": 1000,
        "inch inches zoll": "0.0254",
        "ft foot feet": "0.3048",
        "mile miles meile meilen": "1609.344",
    },
    "mass": {
        "mg milligram milligrams milligramm": "0.001",
        "g gram grams gramm": 1,
        "kg kilo kilos kilogram kilograms kilogramm": 1000,
        "t tonne tonnes tonnen": 1_000_000,
        "lb lbs": "453.59237",
    },
    "volume": {
        "ml milliliter milliliters millilitre millilitres": "0.001",
        "cl": "0.01",
        "l liter liters litre litres litern": 1,
    },
    "data": {
        "byte bytes": 1,
        "kb kilobyte kilobytes": 1000,
        "mb megabyte megabytes": 1000**2,
        "gb gigabyte gigabytes": 1000**3,
        "tb terabyte terabytes": 1000**4,
        "kib": 1024,
        "mib": 1024**2,
        "gib": 1024**3,
        "tib": 1024**4,
    },
    "power": {"w watt watts": 1, "kw kilowatt kilowatts": 1000},
    "energy": {"wh": 1, "kwh": 1000, "mwh": 1000**2},
    "frequency": {"hz hertz": 1, "khz": 1000, "mhz": 1000**2, "ghz": 1000**3},
    "ratio": {"% percent prozent": "0.01"},
    "euro": {"€ eur euro euros": 1},
    "dollar": {"$ usd dollar dollars": 1},
    "sterling": {"£ gbp": 1},
}

UNITS: dict[str, tuple[str, Fraction]] = {
    name: (dimension, Fraction(factor))
    for dimension, rows in _TABLE.items()
    for names, factor in rows.items()
    for name in names.split()
}
"""A unit's name, in lower case, to its dimension and its size in that dimension's base unit."""

_NUMBER = re.compile(r"([+-]?)([0-9][0-9.,'’_ ]{0,60}|[.,][0-9]{1,60})(?:[eE]([+-]?[0-9]{1,3}))?")


def parse_number(text: str) -> set[Fraction]:
    """Every reading of a number: `1,5` has one, `1.500` two, and what is no number none."""
    match = _NUMBER.fullmatch(text.strip().replace("−", "-").replace("\xa0", " ").replace("\u202f", " "))
    if not match:
        return set()
    sign, digits, exponent = match.groups()
    readings = set()
    for point, comma in (".,", ",."):
        whole, has_point, fraction = digits.partition(point)
        groups = re.split(f"[{comma}'’_ ]", whole)
        is_grouped = 0 < len(groups[0]) <= 3 and groups[0][0] != "0" and all(len(g) == 3 for g in groups[1:])
        if (len(groups) == 1 or is_grouped) and (fraction.isdigit() or not has_point):
            readings.add(Fraction(f"{sign}{''.join(groups) or 0}.{fraction or 0}e{exponent or 0}"))
    return readings
