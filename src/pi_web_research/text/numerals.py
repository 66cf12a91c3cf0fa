"""The spellings of numbers, in digits and in words, and of months."""

import re
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
# From two to twelve. Several are also ordinary words elsewhere, so they only ever count in a page.
_OTHER_LANGUAGES = (
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "deux trois quatre cinq six sept huit neuf dix onze douze",
    "dos tres cuatro cinco seis siete ocho nueve diez - doce",
    "dois três quatro cinco seis sete oito nove dez onze doze",
    "- tre quattro cinque sei sette otto nove dieci undici dodici",
    "два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать",
)
_MONTH_NAMES = (
    "january jan januar janvier enero janeiro gennaio januari января январь январе",
    "february feb februar février febrero fevereiro febbraio februari февраля февраль феврале",
    "march mar märz mars marzo março maart марта март марте",
    "april apr avril abril aprile апреля апрель апреле",
    "may mai mayo maio maggio mei мая май мае",
    "june jun juni juin junio junho giugno июня июнь июне",
    "july jul juli juillet julio julho luglio июля июль июле",
    "august aug août agosto augustus августа август августе",
    "september sep sept septembre septiembre setembro settembre сентября сентябрь сентябре",
    "october oct oktober octobre octubre outubro ottobre октября октябрь октябре",
    "november nov novembre noviembre novembro ноября ноябрь ноябре",
    "december dec dezember décembre diciembre dezembro dicembre декабря декабрь декабре",
)

MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
CARDINALS = {word: n for n, word in enumerate(_SMALL.split())}
CARDINALS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
IMPLIED = {word: n for row in _OTHER_LANGUAGES for n, word in enumerate(row.split(), 2)}
"""Words from which a reader may fairly take a number, though they do not always state one."""
IMPLIED |= {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
IMPLIED |= {"single": 1, "once": 1, "both": 2, "twice": 2, "pair": 2, "decade": 10, "dozen": 12}
MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "doubles": 2, "thrice": 3, "triple": 3}
MULTIPLES |= {"tripled": 3, "triples": 3, "quadruple": 4, "quadrupled": 4}
FRACTIONS = {"half": Decimal(50), "third": Decimal(100) / 3, "quarter": Decimal(25)}
"""In percent."""
SCALES = {
    word: 10**power
    for power, words in {
        2: "hundred 百",
        3: "thousand k mil tausend тыс тысяч тысячи 千",
        5: "lakh",
        6: "million millions m mn millionen mio millones milhões milioni млн миллионов 百万 百萬",
        7: "crore 千万 千萬",
        4: "万 萬 만",
        8: "亿 億 억",
        9: "billion b bn milliard milliards milliarden mrd bilhões miliardi млрд миллиардов",
        12: "trillion tn 万亿 兆",
    }.items()
    for word in words.split()
}

HAN_DIGITS = dict(zip("〇一二三四五六七八九零两兩", [*range(10), 0, 2, 2], strict=True))
HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}


_UNITS = "|".join(word for word, value in CARDINALS.items() if value)
_BELOW_100 = rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[ -](?:{_UNITS})|{_UNITS}|zero)\b"
_BIG = r"(?:hundred|thousand|million|billion|trillion)\b"
IN_WORDS = re.compile(
    r"(?i)\b(?=[otfsenzah](?:ne|w|h[ri]|o[ur]|i[vfxgn]|e[vnr]|l|al| ))"
    rf"(?:{_BELOW_100}|(?:half )?a(?= {_BIG}))(?:[ -]{_BIG}(?:(?: and)? {_BELOW_100})?){{0,6}}"
)
IN_HAN = re.compile(
    f"(?<!\\d)[{''.join(HAN_DIGITS)}十][{''.join(HAN_DIGITS | HAN_UNITS)}]{{0,15}}+"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([., '’_])\d{2,3})??(?:([., '’_])\d{3})+)([.,]\d+)?")


def readings_of(digits: str) -> set[str]:
    """What the digits may mean: `1.250` is a thousand and more, or one and a quarter."""
    readings = set()
    if grouped := _GROUPED.fullmatch(digits):
        fraction = (grouped[4] or "").replace(",", ".").rstrip("0").rstrip(".")
        readings.add(re.sub(r"\D", "", grouped[1]) + fraction)
        if not re.fullmatch(r"\d+\.(?!000)\d+", digits):
            return readings
    elif digits.count(",") > 1 or ("," in digits and "." in digits):
        return {part.lstrip("0") or "0" for part in digits.split(",")}
    whole, _, fraction = digits.replace(",", ".").partition(".")
    return readings | {(whole.lstrip("0") or "0") + (f".{fraction}" if fraction else "")}


def english_number(words: str) -> int:
    """The value of words such as `two hundred and forty-one`."""
    total = group = 0
    for word in re.findall(r"[a-z]+", words.lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += CARDINALS.get(word, 0)
    return (total + group) // (2 if words.lower().startswith("half") else 1)


def han_number(characters: str) -> int:
    """The value of numerals such as `三百五十` or `二〇二四`."""
    total = group = digits = 0
    for character in characters:
        unit = HAN_UNITS.get(character)
        if unit is None:
            digits = digits * 10 + HAN_DIGITS[character]
        elif unit < HAN_UNITS["万"]:
            group, digits = group + (digits or 1) * unit, 0
        elif 0 < total <= unit:  # The 亿 of 三万亿 multiplies all that precedes it.
            total, group, digits = (total + group + digits) * unit, 0, 0
        else:
            total, group, digits = total + (group + digits or 1) * unit, 0, 0
    return total + group + digits
