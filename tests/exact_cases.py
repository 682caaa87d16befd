"""Small models whose answers were found by enumeration in exact arithmetic."""

import json
from fractions import Fraction
from pathlib import Path

CASES = Path(__file__).parent / "cases"


def lines(name):
    return [json.loads(line) for line in (CASES / name).read_text().splitlines()]


def exact(text):
    return float(Fraction(text))
