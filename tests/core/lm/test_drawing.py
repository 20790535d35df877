import numpy as np
import pytest

from corpusmill.core.lm.model import _draw


@pytest.mark.parametrize("size", [1, 5, 4096, 4097, 20_000])
def test_a_draw_is_where_the_running_sum_passes_the_share(size):
    generator = np.random.default_rng(size)
    weights = generator.random(size) * (generator.random(size) < 0.3)
    weights[size // 2] = 1
    sums = np.cumsum(weights)
    for share in (0, *generator.random(50)):
        assert _draw(weights, share) == np.searchsorted(sums, share * sums[-1], "right")


def test_nothing_is_drawn_from_no_weight():
    assert _draw(np.zeros(9), 0.5) is None
