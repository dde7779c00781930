"""The English vocabulary that trace scoring relies on."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}

_UNITS = """%,percent second,sec minute,min hour,hr day week month year dollar,usd cent euro,eur
    pound,lb,gbp yen mm,millimetre,millimeter cm,centimetre,centimeter metre,meter
    km,kilometre,kilometer inch,inches foot,feet,ft yard mile mg,milligram gram kg,kilogram
    ounce,oz ml,millilitre,milliliter litre,liter gallon mph am pm kb mb gb january february march
    april june july august september october november december"""
UNITS = {
    spelling + ending: names.partition(",")[0]
    for names in _UNITS.split()
    for spelling in names.split(",")
    for ending in ("", "s")
}

ARTICLES = _set("a an the")
NEGATIONS = _set("not no never neither nor none nothing without")
CONCLUDING = _set("so therefore thus hence consequently")
GIVING_REASON = _set("because since if")
CONTRASTING = _set("but however although though")

# Grammar, and talk about reasoning. None of it is content, so heaping it up earns nothing.
_GRAMMAR = """i me my we us our you your he him his she her it its they them their this that these
    those there here who whom whose which what when where why how is are was were be been being am
    do does did done have has had having will would shall should can could may might must of in on
    at to for from by with as into about than then and or either also too very just only all any
    some each both such more most much now yet still again well ok okay yes hmm oh up out let"""
_REASONING = """answer question problem solution solve solving result conclusion conclude final
    finally first firstly secondly next last step reason reasoning reasoned think thinking thought
    consider considering considered analyse analyze analysis analysing analyzing careful carefully
    check checked checking verify verified verifying confirm confirmed confirms double logic
    logical logically clear clearly obvious obviously evidence follow follows imply implies mean
    means given show shows prove proves proof proven deduce deduction derive derived calculate
    calculated calculation compute computed correct right true sure certain certainly definitely
    probably likely maybe perhaps possibly actually wait indeed really simply know tell say see get
    got find need like seems believe guess agree agrees work works make makes sense thing
    everything way through rigorous rigorously thorough thoroughly systematic systematically
    moreover furthermore additionally accordingly confident decide determine"""
EMPTY = (
    ARTICLES
    | NEGATIONS
    | CONCLUDING
    | GIVING_REASON
    | CONTRASTING
    | _set(_GRAMMAR)
    | _set(_REASONING)
)


def stem(word: str) -> str:
    """A word without its plural ending."""
    if word in UNITS:
        return UNITS[word]
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] != "s" else word
