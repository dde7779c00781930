from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from tests.support import at_once

RIGHT = "a long passphrase"


@pytest.fixture(autouse=True)
def ann(db):
    return User.objects.create_user("ann", password=RIGHT)


def attempt(password="wrong", username="ann"):
    page = Client().post("/admin/login/", {"username": username, "password": password})
    if page.status_code == 302:
        return "in"
    return page.text.split("Try again in ")[1].split(".")[0] if "Too many" in page.text else "wrong"


@pytest.mark.parametrize("username", ["ann", "nobody"])
def test_the_wait_grows_after_five_wrong_passwords_whether_or_not_the_name_exists(username):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        assert [attempt(username=username) for _ in range(4)] == ["wrong"] * 4
        for minutes in (1, 2, 4, 8, 15, 15):
            assert attempt(username=username) == "wrong"
            assert attempt(RIGHT, username).split()[0] == str(minutes)
            clock.shift(timedelta(minutes=minutes))
        clock.shift(timedelta(days=2))
        assert [attempt(username=username) for _ in range(2)] == ["wrong"] * 2


def test_a_login_or_a_new_password_clears_the_count(ann):
    User.objects.create_user("bob", password=RIGHT)
    assert [*(attempt() for _ in range(4)), attempt(RIGHT)][-1] == "in"
    assert [attempt() for _ in range(6)] == ["wrong"] * 5 + ["1 minute"]
    assert attempt(RIGHT, "bob") == "in"
    ann.set_password("another passphrase")
    ann.save()
    assert attempt("another passphrase") == "in"


def test_the_form_that_keeps_input_shares_the_count(client, external):
    for _ in range(5):
        client.post(
            "/admin/projects/bot/review/verdict/",
            {"signin-username": "ann", "signin-password": "wrong"},
        )
    assert attempt(RIGHT) == "1 minute"


@pytest.mark.django_db(transaction=True)
def test_attempts_made_together_are_each_counted():
    assert at_once(*[attempt] * 8).count("wrong") == 5


def test_failures_are_logged_without_what_could_be_a_password(caplog):
    attempt("hunter2"), attempt(username="hunter2")
    assert [line for logger, _, line in caplog.record_tuples if logger == "sprout.logins"] == [
        "Login failed: ann, from 127.0.0.1",
        "Login failed: an unknown username, from 127.0.0.1",
    ]
