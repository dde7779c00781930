import pytest
from django.db import IntegrityError, transaction

from calibration.models import Change, Decision, Origin, Project
from calibration.policy.current import policy_in_force
from sprout_core.inserts import FEWEST, insert_rows, new_row

ODD = ["", "\\N", "\\.", "a\tb\nc\r\\", "é😀", "%s ?", "'\"", "null"]


def stored(model, rows):
    found = model.objects.in_bulk([row.pk for row in rows])
    names = [field.attname for field in model._meta.concrete_fields]
    return [[getattr(found[row.pk], name) for name in names] for row in rows], [
        [getattr(row, name) for name in names] for row in rows
    ]


def test_rows_come_back_as_they_were_and_know_their_ids(external):
    changes = [
        Change(project=external, actor=text, what="x", before={text: [n, 1e-9, None]}, reason=text)
        for n, text in enumerate(ODD * 40)
    ]
    decisions = [
        Decision(
            project=external,
            policy=policy_in_force(external),
            origin=Origin.IMPORT,
            key=text or None,
            evidence={"a": 0.1 + 0.2},
            has_draft=bool(text),
            confidence=1 / 3,
            lot=5e-324,
            classification={"p": text} if text else None,
        )
        for text in ODD
    ]
    for model, rows in ((Change, changes), (Decision, decisions)):
        insert_rows(rows)
        found, given = stored(model, rows)
        assert found == given
    assert Decision.objects.filter(classification__isnull=True, origin="import").count() == 1


def test_one_bad_row_stores_none(db):
    with pytest.raises(IntegrityError), transaction.atomic():
        insert_rows(Project(name=f"p{n % 300}") for n in range(300 + FEWEST))
    assert not Project.objects.exists()


def test_a_new_row_is_what_the_model_would_make(external):
    given = {"project": external, "actor": "me", "created_at": external.created_at}
    quick, other, usual = new_row(Change, **given), new_row(Change, **given), Change(**given)
    assert vars(quick) | {"_state": None} == vars(usual) | {"_state": None}
    assert (quick.project is external, quick.before is other.before) == (True, False)
    with pytest.raises(TypeError, match="acter"):
        new_row(Change, acter="me")
