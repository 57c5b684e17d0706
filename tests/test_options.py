from dataclasses import fields

import numpy as np
import pytest

from eigenlens import CloudOptions, MatchOptions, MeasureOptions, OptionError, RecoverOptions
from eigenlens.dictionary.options import CompareOptions, FitOptions
from eigenlens.errors import flag
from eigenlens.sensing.match_options import parse_point

CLASSES = [MeasureOptions, RecoverOptions, MatchOptions, CloudOptions, FitOptions, CompareOptions]
NEVER_RIGHT = [float("nan"), float("inf"), -1, 10**400, 1e300, 1j, b"\0", [], {}, np.zeros((2, 2)), object()]


@pytest.mark.parametrize("kind", CLASSES)
def test_every_option_refuses_a_bad_value_by_name(kind):
    for field in fields(kind):
        words = ["a word"] * (field.name != "show") + [None] * (field.default is not None)
        for value in NEVER_RIGHT + words + [True] * (field.default is not False):
            with pytest.raises(OptionError, match=flag(field.name)) as refusal:
                kind(**{field.name: value})
            assert "\n" not in str(refusal.value)


def test_a_point_is_two_finite_numbers():
    for value in [*NEVER_RIGHT, "1,nan", (1, float("nan")), (1, 10**400), (1, 2, 3), np.array(3)]:
        with pytest.raises(OptionError, match="--at"):
            parse_point(value)
