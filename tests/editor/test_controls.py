import pytest

import meshclash as mc
from meshclash.editor import (
    Slider,
)


@pytest.mark.parametrize("value", ["deep", 13, 1.5, float("nan")])
def test_a_setting_out_of_range_is_refused_by_name(value):
    with pytest.raises(mc.ArgumentError, match="depth must be a whole number from 0 to 12"):
        Slider("depth", 0, 12, 1).accept(value)
