"""Units and currencies, as prose writes them.

A library of physical units does not serve here: it knows no currency, no "8 kB" that means 8,192
bytes, and no "Stunden", while it takes "a" and "in" for units.
"""

import re
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple


class Measure(NamedTuple):
    """A unit: `size` times the base unit of its dimension, counted from `zero`."""

    dimension: str
    size: Decimal
    zero: Decimal = Decimal(0)


_ANY_DOLLAR = "$,dollar,dólares,долларов,ドル"
# Commas part the spellings. One of over three letters matches in any case, and may add an "s".
_SPELLINGS: dict[str, dict[float, str]] = {
    "length": {
        1e-9: "nm,nanometer,nanometre",
        1e-6: "µm,μm,micron,micrometer,micrometre",
        1e-3: "mm,millimeter,millimetre,мм,毫米",
        1e-2: "cm,centimeter,centimetre,centimètre,zentimeter,centímetro,см,厘米,センチ",
        1: "m,meter,metre,mètre,metern,metro,м,метров,米,メートル",
        1e3: "km,Km,KM,kilometer,kilometre,kilomètre,kilometern,kilómetro,км,公里,千米",
        0.0254: 'in,inch,inches,zoll,pouce,pulgada,英寸,インチ,",”,″',
        0.3048: "ft,foot,feet,英尺",
        0.9144: "yd,yard",
        1609.344: "mi,mile,meilen,milla,英里,マイル",
    },
    "area": {4046.856: "acre", 1e4: "ha,hectare"},
    "volume": {
        1e-3: "ml,mL,cc,milliliter,millilitre",
        1: "l,L,liter,litre,litro",
        3.785412: "gal,gallon",
        0.236588: "cup",
        0.0295735: "fl oz,fluid ounce,oz,ounce",
        0.0147868: "tbsp,tablespoon",
        0.0049289: "tsp,teaspoon",
    },
    "mass": {
        1e-9: "µg,μg,mcg,microgram",
        1e-6: "mg,milligram",
        1e-3: "g,gram,gramm,gramme,gramo,克,グラム",
        1: "kg,Kg,KG,kilo,kilogram,kilogramm,kilogramme,kilogramo,кг,公斤,千克,キログラム",
        1e3: "t,ton,tons,tonne,tonnen,metric ton,吨,噸,トン",
        0.02834952: "oz,ounce",
        0.45359237: "lb,lbs,pound",
    },
    "time": {
        1e-9: "ns,nanosecond",
        1e-6: "µs,μs,microsecond",
        1e-3: "ms,millisecond,millisekunden,milliseconde,毫秒,ミリ秒",
        1: "s,sec,secs,second,sekunde,sekunden,seconde,segundo,секунд,秒",
        60: "m,min,mins,minute,minuten,minuto,минут,分钟,分鐘,分間",
        3600: "h,hr,hrs,hour,stunde,stunden,heure,hora,часов,часа,小时,小時,時間",
        86400: "d,day,days,tage,tagen,Tag,jour,día,días,dias,дней,дня,天,日間",
        604800: "wk,week,woche,wochen,semaine,semana,недель,週間",
        2629800: "mo,month,monat,monate,monaten,mois,mes,meses,месяцев,个月,個月,か月,ヶ月",
        31557600: "yr,yrs,year,annum,jahr,jahre,jahren,ans,año,años,anos,лет,年間",
    },
    "power": {1: "W,watt", 1e3: "kW,kilowatt", 1e6: "MW,megawatt", 1e9: "GW,gigawatt"}
    | {745.7: "hp,HP,bhp,horsepower", 735.5: "PS"},
    "energy": {1: "Wh,watt-hour", 1e3: "kWh,kilowatt-hour,kilowatt hour", 1e6: "MWh", 1e9: "GWh"}
    | {1.162222: "kcal,calorie", 0.277778: "kJ"},
    "torque": {1: "Nm,N·m,newton-meter,newton meter", 1.355818: "lb-ft,lb ft,ft-lb,pound-feet"},
    "frequency": {1: "Hz,hertz", 1e3: "kHz", 1e6: "MHz,megahertz", 1e9: "GHz,gigahertz"},
    "pressure": {1e3: "kPa", 1e5: "bar", 6894.757: "psi,PSI"},
    "voltage": {1e-3: "mV", 1: "V,volt", 1e3: "kV"},
    "charge": {1e-3: "mAh", 1: "Ah"},
    "percent": {1: "%,％,pct,percent,per cent,prozent,pour cent,por ciento,por cento,процентов"},
    "multiple": {1: "x,×,times,fold"},
    "percentage points": {1: "percentage point", 0.01: "basis point"},
    "dollars": {1: f"{_ANY_DOLLAR},US$,USD,US dollar,U.S. dollar,美元", 0.01: "¢,cent"},
    "Canadian dollars": {1: f"{_ANY_DOLLAR},C$,CA$,CAD,Canadian dollar", 0.01: "¢,cent"},
    "Australian dollars": {1: f"{_ANY_DOLLAR},A$,AU$,AUD,Australian dollar", 0.01: "¢,cent"},
    "New Zealand dollars": {1: f"{_ANY_DOLLAR},NZ$,NZD,New Zealand dollar"},
    "Singapore dollars": {1: f"{_ANY_DOLLAR},SG$,SGD,Singapore dollar"},
    "Hong Kong dollars": {1: f"{_ANY_DOLLAR},HK$,HKD,Hong Kong dollar"},
    "euros": {1: "€,EUR,euro,евро,欧元,ユーロ", 0.01: "cent"},
    "pounds": {1: "£,GBP,pound,英镑", 0.01: "pence"},
    "yen": {1: "¥,￥,JPY,yen,円,日元"},
    "yuan": {1: "¥,￥,CNY,RMB,yuan,元"},
    "rupees": {1: "₹,Rs,INR,rupee"},
    "francs": {1: "CHF,franc,franken"},
    "reais": {1: "R$,BRL,reais"},
    "roubles": {1: "₽,RUB,rouble,ruble,рублей"},
    "won": {1: "₩,KRW,원"},
}
CURRENCIES = frozenset(list(_SPELLINGS)[list(_SPELLINGS).index("dollars") :])
BYTE = Measure("data", Decimal(1))
PERCENT = Measure("percent", Decimal(1))


def _measures() -> dict[str, list[Measure]]:
    found: defaultdict[str, list[Measure]] = defaultdict(list)

    def add(spellings: str, dimension: str, size: float, zero: float = 0) -> None:
        for name in spellings.split(","):
            found[name].append(Measure(dimension, Decimal(str(size)), Decimal(str(zero))))

    for dimension, sizes in _SPELLINGS.items():
        for size, spellings in sizes.items():
            add(spellings, dimension, size)
    add("°C,° C,℃,ºC,celsius,degrees celsius,degrees C", "temperature", 1)
    add("°F,° F,℉,ºF,fahrenheit,degrees fahrenheit,degrees F", "temperature", 5 / 9, 32)
    add("B,byte,octet,байт,байта,字节,位元組,バイト", "data", 1)
    add("bit,bits,бит,ビット", "data", 1 / 8)
    for power, prefix in enumerate(("kilo", "mega", "giga", "tera", "peta", "exa"), 1):
        low, up = prefix[0], prefix[0].upper()
        # Writers use "kB" for 1,000 bytes and for 1,024, and "Mb" for bytes and for bits.
        loose = f"{up}B,{low}B,{up}b,{low}b,{up}o,{prefix}byte"
        add(loose, "data", 1000**power)
        add(f"{loose},{up}iB,{low}iB,{prefix[:2]}bibyte", "data", 1024**power)
        add(f"{up}b,{low}b,{up}bit,{prefix}bit", "data", 1000**power / 8)
    return dict(found)


_MEASURES = _measures()
_WORDS = {name.lower(): measures for name, measures in _MEASURES.items() if len(name) > 3}
_RATES = {"mph": "mi/h", "kph": "km/h", "kmh": "km/h", "mpg": "mi/gal"}
# In a speed, unlike in a size, writers do keep "b" for bits and "B" for bytes.
_DATA_RATE = re.compile(r"[ -]?([kKmMgGtT])(?:(b|BPS)(?:ps|/s(?:ec)?|(?<=S))|B(?:ps|/s(?:ec)?))\b")
_EVERY = {"hourly": "h", "daily": "d", "weekly": "wk", "monthly": "mo", "yearly": "yr"}
_EVERY |= {"annually": "yr", "annual": "yr"}


def _any_of(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_SYMBOLS = [name for name in _MEASURES if len(name) <= 3]
_UNIT = re.compile(
    r"(?P<square>(?i:square|sq\.?)[ -]?)?"
    rf"(?:(?i:(?P<word>{_any_of(list(_WORDS))})s?)|(?P<symbol>{_any_of(_SYMBOLS)}))"
    r"(?P<squared>²|\^2|(?<=m)2)?(?:(?<![A-Za-zа-я])|(?![A-Za-zà-ÿа-я]))"
)
_GAP = re.compile(r"\+?[ -]?(?:(?:more|additional|extra|full|of|de|U\.?S\.?(?!\.? dollar)) )?")
_PER = re.compile(
    r"(?:(?: ?/ ?| per )(?:user|seat|person)|(?: [^\W\d]+){1,3}?(?=/| per ))?"
    r"(?: ?/ ?| (?:per|an?|each|pro|p[ao]r) )"
)
_RATE = re.compile(rf"(?i)[ -]?({'|'.join(_RATES)})\b")
_ADVERB = re.compile(rf" ({'|'.join(_EVERY)})\b")
_MONEY = [n for n in _SYMBOLS if _MEASURES[n][0].dimension in CURRENCIES and not n.islower()]
_CURRENCY_BEFORE = re.compile(
    r"(?!(?<=[A-Za-z])[A-Za-z]{2})"  # The "Rs" of "PRs" is none.
    rf"({_any_of([n for n in _MONEY if n.isascii() or not n.isalpha()])})\.? ?\Z"
)
_PER_IN_LABEL = re.compile(r"(?i)[_ ](?:per|an?|each)[_ ][^\W_]+")
_IN_LABEL = re.compile(r"(?:\A|[(\[_]|, |\b[Ii]n )(?=\S)")


def unit_at(text: str, start: int) -> tuple[list[Measure], list[Measure], int]:
    """What may be meant by the unit after a number, what it is counted per, and where it ends."""
    if speed := _DATA_RATE.match(text, start):
        unit = f"{speed[1].upper()}{'bit' if speed[2] else 'B'}"
        return _MEASURES[unit], _MEASURES["s"], speed.end()
    if rate := _RATE.match(text, start):
        return *unit_at(_RATES[rate[1].lower()], 0)[:2], rate.end()
    gap = _GAP.match(text, start)
    units, end = _unit(text, gap.end() if gap else start)
    is_spaced = text[start : start + 1] == " "
    # "5 in a row", a quotation mark, "3 x 4" and "the 1990s" hold no unit.
    if re.match(r' in [^x×(]| ["”]| ?[x×] ?\d', text[start : start + 5]) or (
        not is_spaced and re.fullmatch(r"[12]\d\d0s", text[max(0, start - 4) : end])
    ):
        units = []
    end = end if units else start
    if adverb := _ADVERB.match(text, end):
        return units, _MEASURES[_EVERY[adverb[1]]], adverb.end()
    per = _PER.match(text, end)
    pers, per_end = _unit(text, per.end()) if per else ([], end)
    return units, pers, per_end if pers and units else end


def currency_before(text: str, end: int) -> tuple[list[Measure], int]:
    """What may be meant by the currency before a number, and where it starts."""
    sign = _CURRENCY_BEFORE.search(text, max(0, end - 5), end)
    return (_MEASURES[sign[1]], sign.start()) if sign else ([], end)


def unit_in(label: str) -> list[Measure]:
    """The unit that a column or a field gives its numbers: `Size (MB)`, `weight_kg`."""
    # In `litres_an_hour` and "Price per month", the last word is not the unit.
    label = _PER_IN_LABEL.sub("", label)
    for opening in _IN_LABEL.finditer(label):
        for spelled in (label, label.upper()):
            units, end = _unit(spelled, opening.end())
            # A column named "Year" holds no lengths of time, nor one named "L" litres.
            is_other = re.fullmatch(r"(?i)year|month|week|day|[a-z]", label[:end])
            if units and not is_other and re.match(r"[)\].,;]|\Z", label[end:]):
                return units
    return []


def _unit(text: str, start: int) -> tuple[list[Measure], int]:
    if not (match := _UNIT.match(text, start)):
        return [], start
    units = _WORDS.get(match["word"].lower(), []) if match["word"] else _MEASURES[match["symbol"]]
    if match["square"] or match["squared"]:
        units = [Measure("area", unit.size**2) for unit in units if unit.dimension == "length"]
    return units, match.end()
