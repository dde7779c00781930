import numpy as np
import pytest
from django.db import connection, transaction
from django.db.transaction import TransactionManagementError

from calibration.models import Action, Decision, Project
from calibration.models.decisions import new_id
from calibration.models.records import Entry
from calibration.policy.current import policy_in_force
from calibration.statements import insert
from tests.support import Api, configure, gate, make_project


def test_it_stores_what_the_orm_stores(external):
    [model] = gate(external, 0.9)
    copies = [Decision.objects.get(pk=model.pk) for _ in range(2)]
    for copy in copies:
        copy.id, copy.action, copy.confidence = new_id(), Action.FLAG, np.float64(1 / 3)
        copy.tags, copy.language = {"'; --": '%s é " \\ 😀'}, "%(x)s'\\"
    insert(copies[:1])
    Decision.objects.bulk_create(copies[1:])
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM calibration_decision WHERE action = 'flag'")
        id_at = [column[0] for column in cursor.description].index("id")
        ours, theirs = (row[:id_at] + row[id_at + 1 :] for row in cursor.fetchall())
    assert ours == theirs
    assert Decision.objects.get(pk=copies[0].pk).classification is None


def test_a_policy_that_was_rolled_back_is_not_remembered(external):
    with transaction.atomic():
        configure(external, flag_threshold=0.6)
        assert policy_in_force(external).flag_threshold == 0.6
        transaction.set_rollback(True)
    configure(external, flag_threshold=0.9)
    assert policy_in_force(external).flag_threshold == 0.9


@pytest.mark.django_db(transaction=True)
def test_a_lock_outside_a_transaction_is_an_error():
    with pytest.raises(TransactionManagementError):
        Project.objects.get(pk=make_project("bot", kind="external").pk).lock()


@pytest.mark.django_db(transaction=True)
def test_if_the_ledger_cannot_be_written_no_answer_goes_out():
    api = Api(make_project("bot", kind="external"))
    api.client.raise_request_exception = False
    entries = Entry.objects.count()
    index = "CREATE UNIQUE INDEX refusing ON calibration_entry (kind) WHERE kind = 'decision'"
    connection.cursor().execute(index)
    try:
        response = api.post("gate", [{"answer": "secret", "confidence": 0.9}] * 2)
    finally:
        connection.cursor().execute("DROP INDEX refusing")
    assert (response.status_code, "secret" in response.text) == (500, False)
    assert (Decision.objects.count(), Entry.objects.count()) == (0, entries)
