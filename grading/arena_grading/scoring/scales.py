"""Letter scales and the other settings of grades, as staff type them, and moving a score between scales."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import TypedDict

DEFAULT_SAE_WEIGHT = 0.5
# A class always averages about half of the league's points, so 90, 80, 70, 60 would fail most of it.
DEFAULT_LETTERS = "A 70, B 55, C 40, D 25, F 0"
MAX_LETTERS = 30
# Each gradebook's default scale.
GRADEBOOK_SCALES = {
    "canvas": "A 94, A- 90, B+ 87, B 84, B- 80, C+ 77, C 74, C- 70, D+ 67, D 64, D- 61, F 0",
    "moodle": "A 93, A- 90, B+ 87, B 83, B- 80, C+ 77, C 73, C- 70, D+ 67, D 60, F 0",
}
HUNDREDTH = Decimal("0.01")

_WEIGHT = re.compile(r"[01]|[01]?\.[0-9]{1,4}")
_LETTER = re.compile(
    r"(\w[\w+\N{MINUS SIGN}./*-]{0,15}(?: [^\W\d]{1,15})?)\s+([0-9]{1,3}(?:\.[0-9]{1,2})?)%?"
)
_REFERENCE = re.compile(
    r"(?<=[^\s,]\s)([A-Za-z]{2}[A-Za-z0-9]*)(?:\s*([+-])\s*([0-9]{1,3}(?:\.[0-9]+)?))?(?=\s*(?:,|$))"
)


class Letter(TypedDict):
    name: str
    lowest: float


def read_sae_weight(text: str) -> float:
    if not (_WEIGHT.fullmatch(text) and float(text) <= 1):
        raise ValueError(
            f"sae_weight must be from 0 to 1 with up to four decimals, such as 0.6, not {text[:40]!r}."
        )
    return float(text)


def read_score(text: str, name: str) -> Decimal:
    text = text.strip().removesuffix("%")
    if not (re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,2})?", text) and Decimal(text) <= 100):
        raise ValueError(
            f"{name} must be from 0 to 100 with up to two decimals, such as 72.5, not {text[:40]!r}."
        )
    return Decimal(text)


def read_letters(text: str) -> list[Letter]:
    letters = [_letter(part.strip()) for part in text.strip().removesuffix(",").split(",")]
    if len(letters) > MAX_LETTERS:
        raise ValueError(f"The scale has {len(letters):,} letters; keep it to {MAX_LETTERS}.")
    names = [letter["name"] for letter in letters]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"The scale has {twice[0]} twice; give each letter once.")
    for better, worse in itertools.pairwise(letters):
        if worse["lowest"] >= better["lowest"]:
            raise ValueError(
                f"{worse['name']} must start below {better['name']}; list the letters from the best down."
            )
    if lowest := letters[-1]["lowest"]:
        raise ValueError(f'A score under {lowest:g} would have no letter; end the scale at 0, as in "F 0".')
    return letters


def read_against(text: str, references: Mapping[str, float]) -> list[Letter]:
    """A letter's lowest score may be a reference agent's score plus an offset, as in "C template + 5"."""

    def as_number(parts: re.Match[str]) -> str:
        if parts[1].lower() not in references:
            played = f"name {', '.join(references)}, or" if references else "first"
            raise ValueError(
                f"No reference agent called {parts[1][:40]} has played; "
                f"{played} run `arena admin grades references`."
            )
        score = references[parts[1].lower()] + float((parts[2] or "") + (parts[3] or "0"))
        return f"{min(max(score, 0), 100):.2f}"

    numbers = _REFERENCE.sub(as_number, text.replace("\N{MINUS SIGN}", "-"))
    try:
        return read_letters(numbers)
    except ValueError as error:
        raise ValueError(f"{error} It comes to {numbers[:300]}." if numbers != text else str(error)) from None


def written(letters: Sequence[Letter]) -> str:
    return ", ".join(f"{each['name']} {each['lowest']:g}" for each in letters)


def converter(ours: Sequence[Letter], theirs: Sequence[Letter]) -> Callable[[Decimal], Decimal]:
    """Maps a score to the same relative position in its letter's range on the scale `theirs`."""
    sources, targets = _ranges(ours), _ranges(theirs)
    if lacking := [each["name"] for each in ours if _key(each) not in targets]:
        raise ValueError(
            f"The gradebook's scale, {written(theirs)}, has no {' or '.join(lacking)}; "
            "give your course's as --scale, or send the scores as they are with --raw."
        )

    def convert(score: Decimal) -> Decimal:
        key, (low, high) = next(each for each in sources.items() if score >= each[1][0])
        new_low, new_high = targets[key]
        place = (score - low) / (high - low) if high > low else Decimal(1)
        return (new_low + place * (new_high - new_low)).quantize(HUNDREDTH)

    return convert


def _ranges(letters: Sequence[Letter]) -> dict[str, tuple[Decimal, Decimal]]:
    """Each letter's lowest and highest score."""
    lows = [Decimal(str(each["lowest"])) for each in letters]
    highs = [Decimal(100), *(low - HUNDREDTH for low in lows[:-1])]
    return dict(zip(map(_key, letters), zip(lows, highs, strict=True), strict=True))


def _key(letter: Letter) -> str:
    return letter["name"].replace("\N{MINUS SIGN}", "-").upper()


def _letter(text: str) -> Letter:
    parts = _LETTER.fullmatch(text)
    if parts is None or float(parts[2]) > 100:
        raise ValueError(
            f"{text[:40]!r} is not a letter and its lowest score, from 0 to 100 with up to two decimals; "
            f'write the scale like "{DEFAULT_LETTERS}", with commas.'
        )
    return Letter(name=parts[1], lowest=float(parts[2]))
