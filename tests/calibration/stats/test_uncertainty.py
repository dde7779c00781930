from math import log

import numpy as np
import pytest

from calibration.stats.uncertainty import split_uncertainty
from sprout_core.errors import InputError


def test_shared_doubt_is_aleatoric_and_disagreement_is_epistemic():
    total, aleatoric, epistemic = split_uncertainty(
        [[[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1]], [[1, 0], [1, 0]]]
    )
    assert total == pytest.approx([log(2), log(2), 0])
    assert aleatoric == pytest.approx([log(2), 0, 0])
    assert epistemic == pytest.approx([0, log(2), 0])


def test_equal_members_never_give_negative_uncertainty():
    members = np.random.default_rng(0).dirichlet([1] * 5, (200, 1)).repeat(7, axis=1)
    epistemic = split_uncertainty(members).epistemic
    assert 0 <= epistemic.min() <= epistemic.max() < 1e-12


def test_a_member_that_is_no_distribution_is_refused():
    with pytest.raises(InputError, match="Row 2"):
        split_uncertainty([[[1, 0], [1, 0]], [[1, 0], [1, 1]]])
