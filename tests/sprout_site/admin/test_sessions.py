import pytest
from django.test import Client
from selectolax.lexbor import LexborHTMLParser

from calibration.models import Verdict
from tests.support import gate

URL = "/admin/projects/bot/review/verdict/"
OURS = {"Origin": "http://testserver"}


def fields(page):
    inputs = LexborHTMLParser(page.text).css("main input[type=hidden]")
    return {node.attributes["name"]: node.attributes["value"] for node in inputs}


@pytest.fixture
def browser(external, reviewer):
    """A reviewer's browser, with a verdict filled in and not yet sent."""
    gate(external, 0.9)
    reviewer.user.set_password("a long passphrase")
    reviewer.user.save()
    client = Client(enforce_csrf_checks=True, headers=OURS)
    client.force_login(reviewer.user)
    client.form = fields(client.get("/admin/projects/bot/review/"))
    client.form |= {"verdict": "incorrect", "correction": '"41" <b>'}
    return client


@pytest.mark.parametrize("lost", [["sessionid"], ["sessionid", "csrftoken"]])
def test_a_verdict_sent_after_the_sign_in_ended_is_stored_after_logging_in(browser, lost):
    for cookie in lost:
        del browser.cookies[cookie]
    page = browser.post(URL, browser.form)
    wrong = {"signin-username": "reviewer", "signin-password": "not the one"}
    page = browser.post(URL, fields(page) | wrong)
    assert ("not the one" in page.text, Verdict.objects.count()) == (False, 0)

    browser.post(URL, fields(page) | wrong | {"signin-password": "a long passphrase"})
    assert Verdict.objects.get().text.correction == '"41" <b>'


def test_a_form_from_before_a_login_in_another_tab_can_be_sent_again(browser):
    browser.cookies["csrftoken"] = "x" * 32
    page = browser.post(URL, browser.form)
    assert (page.status_code, "Send it as reviewer" in page.text) == (403, True)
    browser.post(URL, fields(page))
    assert Verdict.objects.get().text.correction == '"41" <b>'


def test_another_sites_form_is_not_offered_for_sending(browser):
    page = browser.post(URL, browser.form, headers={"Origin": "http://example.com"})
    assert (page.status_code, fields(page), Verdict.objects.count()) == (403, {}, 0)
