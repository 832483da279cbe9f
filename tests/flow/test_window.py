import numpy as np
import pytest

from lipflow import FEATURES, Block, Windowed, run_node


class Sum(Windowed):
    inputs = outputs = {"x": FEATURES}

    def describe(self, x):
        self.look_at(np.array([-1, 0, 1]), x, stride=3)

    def combine(self, stacks):
        return stacks.sum(1)


@pytest.mark.parametrize("cuts", [[], [1.5, 4.5, 5.5], range(10)])
def test_a_stride_repeats_outputs_but_never_one_of_an_invalid_sample(cuts):
    block = Block(np.arange(10.0), np.arange(10.0)[:, None], np.arange(10) != 6)
    [sums] = run_node(Sum(), {"x": block}, rate=1, cuts=cuts).values()
    assert sums.values[sums.valid, 0].tolist() == [1, 1, 1, 9, 9, 9, 22, 24, 26]
