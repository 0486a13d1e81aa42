from decimal import Decimal

import pytest

from arena_grading.scoring import scales
from arena_grading.scoring.scales import converter, read_against, read_letters, read_score, written

EVERY_SCORE = [Decimal(hundredths).scaleb(-2) for hundredths in range(10_001)]
REFERENCES = {"template": 52.5, "random": 30.0, "upload7": 95.0}


def letter(scale, score):
    return next(each["name"] for each in scale if score >= Decimal(str(each["lowest"])))


@pytest.mark.parametrize(
    "theirs", [*scales.GRADEBOOK_SCALES.values(), "A+ 97, A 90, A- 89.99, B+ 85, B 80, C 70, D 60, F 0"]
)
@pytest.mark.parametrize("ours", [scales.DEFAULT_LETTERS, "A 100, A- 70, B+ 69.99, B 55, F 0"])
def test_every_score_keeps_its_letter_and_its_order_in_a_gradebook(ours, theirs):
    ours, theirs = read_letters(ours), read_letters(theirs)
    moved = list(map(converter(ours, theirs), EVERY_SCORE))
    assert [letter(theirs, each) for each in moved] == [letter(ours, each) for each in EVERY_SCORE]
    assert (moved == sorted(moved), moved[0]) == (True, 0)


def test_the_same_scale_moves_nothing():
    canvas = read_letters(scales.GRADEBOOK_SCALES["canvas"])
    assert list(map(converter(canvas, canvas), EVERY_SCORE)) == EVERY_SCORE


def test_a_letter_that_the_gradebook_lacks_is_refused():
    with pytest.raises(ValueError, match=r"has no Pass or Fail.*--scale.*--raw"):
        converter(read_letters("Pass 50, Fail 0"), read_letters("A 90, F 0"))


@pytest.mark.parametrize(
    ("typed", "scale"),
    [
        ("A template + 20, B Template, C random+5.25, F 0", "A 72.5, B 52.5, C 35.25, F 0"),
        ("A+ upload7+10, A- template \N{MINUS SIGN} 2, F 0,", "A+ 100, A- 50.5, F 0"),
        ("High Pass template, Low Pass 20, No Pass 0", "High Pass 52.5, Low Pass 20, No Pass 0"),
    ],
)
def test_a_scale_is_set_against_reference_agents(typed, scale):
    assert written(read_against(typed, REFERENCES)) == scale


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("A greedy, F 0", "No reference agent called greedy"),
        ("A random, B template, F 0", "comes to A 30.00, B 52.50"),
    ],
)
def test_a_scale_that_cannot_be_is_explained(typed, words):
    with pytest.raises(ValueError, match=words):
        read_against(typed, REFERENCES)


@pytest.mark.parametrize(
    "typed", ["", "-1", "100.01", "nan", "1e2", "72,5", "72.555", "\N{ARABIC-INDIC DIGIT ONE}"]
)
def test_a_score_is_a_plain_number_out_of_100(typed):
    with pytest.raises(ValueError, match="from 0 to 100"):
        read_score(typed, "The score")
