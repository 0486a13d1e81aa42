"""The settings that grades are worked out from, as staff type them."""

import itertools
import re
from typing import TypedDict

DEFAULT_SAE_WEIGHT = 0.5
# A class always averages about half of the league's points, so 90, 80, 70, 60 would fail most of it.
DEFAULT_LETTERS = "A 70, B 55, C 40, D 25, F 0"
MAX_LETTERS = 30

_WEIGHT = re.compile(r"[01]|[01]?\.[0-9]{1,4}")
_LETTER = re.compile(
    r"(\w[\w+\N{MINUS SIGN}./*-]{0,15}(?: [^\W\d]{1,15})?)\s+([0-9]{1,3}(?:\.[0-9]{1,2})?)%?"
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


def _letter(text: str) -> Letter:
    parts = _LETTER.fullmatch(text)
    if parts is None or float(parts[2]) > 100:
        raise ValueError(
            f"{text[:40]!r} is not a letter and its lowest score, from 0 to 100 with up to two decimals; "
            f'write the scale like "{DEFAULT_LETTERS}", with commas.'
        )
    return Letter(name=parts[1], lowest=float(parts[2]))
