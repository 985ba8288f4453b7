"""Classify cells and column names. The public patterns are valid in both ``re`` and Arrow."""

import re
import unicodedata
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CellType = Enum("CellType", "MISSING NUMBER DATE TIME LABEL")

NULL_TEXTS = {"", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A"}
MISSING_TEXTS = [*{text.lower() for text in NULL_TEXTS}, "n.a.", "<na>", "missing", ".", "..", "?"]
DASHES = ["-", "--", "---", "–", "—"]
SPREADSHEET_ERROR = r'#(#+|[^\sa-z\d,;|"]+0?!?)'  # #DIV/0!, ####, and #N/A in any language
COMMENT = r'^[\s"]*(#+|%+|//)'
MONTH_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*[a-z]{0,5}\s*([+-]\d\d(:?\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(\d{4}|\d\d)"
    rf"|(\d+(st|nd|rd|th)?[-/. ]*)?({MONTH_NAME})[-/. ]*\d+(st|nd|rd|th)?([-/, ]+\d+)?"
    rf"|\d+[-/ ]({MONTH_NAME})"
)
_PERIOD = r"[12]\d{3}([-/]\d{1,3}|[-/ :]?[qmw]\d\d?)|(\d\d?[-/]|q\d[-/ ]?)[12]\d{3}"
_DATE = rf"([a-z]{{3,9}},? )?({_DAY})([t ,_-]+{_TIME})?|{_PERIOD}|\d{{8}}[t _:]\d[\d:]+z?"
DURATION = r"(-?\d+ days?,? \+?)?\d+:\d\d:\d\d(\.\d+)?|-?\d+ days"
_NUMBER = r"[-+−$€£]*(\d{1,3}([,.'’\s]\d{3})+|\d+|(?=[.,]\d))(\.\d*|,\d+)?(e[-+]?\d+)?\s?[%€]?"
_VALUE = re.compile(f"(?i)(?P<NUMBER>{_NUMBER})|(?P<DATE>{_DATE})|(?P<TIME>{_TIME}|{DURATION})")

_NAMES_BY_UNIT = {
    "year": "year years yr yy yyyy jahr année annee año ano anno",
    "quarter": "quarter qtr quartal",
    "month": "month months mon mo mm monat mois mes",
    "week": "week weeks wk",
    "day": "day days dd dy da doy tag jour día dia",
    "hour": "hour hours hr hh stunde",
    "minute": "minute minutes min mn mi",
    "second": "second seconds sec ss",
    "millisecond": "millisecond milliseconds ms",
    "time": "t time date datetime timestamp datum zeit fecha",
    "step": "step index sample frame",
}
_UNIT_BY_NAME = {name: unit for unit, names in _NAMES_BY_UNIT.items() for name in names.split()}
_UNIT_BY_SUFFIX = {"s": "second", "h": "hour", "d": "day", **_UNIT_BY_NAME}


def classify_cell(cell: str) -> CellType:
    if value := _VALUE.fullmatch(cell):
        return CellType[str(value.lastgroup)]
    if cell.lower() in MISSING_TEXTS or cell in DASHES or re.fullmatch(SPREADSHEET_ERROR, cell):
        return CellType.MISSING
    return CellType.LABEL


def count_values(types: list[CellType]) -> int:
    return len(types) - types.count(CellType.MISSING) - types.count(CellType.LABEL)


def match_texts(texts: pa.StringArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().lstrip("#").split())


def infer_time_unit(name: str) -> str:
    """Return the unit that a column name implies, or "": "Time (s)" gives "second"."""
    word, _, suffix = re.sub(r"[(\[/_ ]+", " ", normalize_name(name).rstrip(")]")).partition(" ")
    unit = _UNIT_BY_NAME.get(word, "")
    if unit == "time" and suffix in _UNIT_BY_SUFFIX:
        return _UNIT_BY_SUFFIX[suffix]
    return unit if not suffix or re.search(r"[(\[]", name) else ""
