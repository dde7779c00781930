import hashlib
import json
from datetime import UTC, date

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration.models import Action
from calibration.models.digests import digest

TEXT = st.text(st.sampled_from('a"é\\\n😀\ud83d\ude00\uffff'), max_size=3)
ODD = [Action.FLAG, np.float64(-0.0), date(2026, 1, 2), 10**400, 2**53 + 1, (1, [2])]
LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.uuids(), st.sampled_from(ODD)),
    *(TEXT, st.datetimes(timezones=st.just(UTC))),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT | st.integers(), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(VALUES)
def test_a_digest_is_of_the_sorted_json_with_every_number_a_float(value):
    text = json.dumps(value, default=lambda it: it.isoformat() if isinstance(it, date) else str(it))
    plain = json.loads(text, parse_int=float, parse_float=lambda number: float(number) + 0.0)
    spelled = json.dumps(plain, sort_keys=True, separators=(",", ":"))
    assert digest(value) == hashlib.sha256(spelled.encode()).hexdigest()
