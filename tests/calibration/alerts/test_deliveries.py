import base64
import hashlib
import hmac
import json
import socket
import threading
from datetime import timedelta
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import time_machine
from aiosmtpd.controller import Controller
from django.utils import timezone

from calibration.alerts import channels, deliveries
from calibration.alerts.deliveries import deliver_due
from calibration.alerts.lifecycle import raise_alert
from calibration.models import AlertKind, Delivery
from sprout_core.errors import InputError
from tests.support import at_once, configure, make_project


@pytest.fixture
def receiver():
    """A webhook receiver on loopback. It answers with its `statuses` in turn, then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.received.append((self.path, self.headers, body))
            server.awake.wait(30)
            self.send_response(server.statuses.pop(0) if server.statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.received, server.statuses, server.awake = [], [], threading.Event()
    server.awake.set()
    server.url = f"http://127.0.0.1:{server.server_port}/hook"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.awake.set()
    server.shutdown()
    server.server_close()


def alert(project, **settings):
    configure(project, **settings)
    return raise_alert(project, AlertKind.BACKLOG, "Too many items wait.")


def deliver_after(**wait):
    with time_machine.travel(timezone.now() + timedelta(**wait)):
        deliver_due()


def test_each_address_gets_one_email(external, mailoutbox):
    alert(external, alert_emails=["ann@example.com", "bob@example.com", "ann@example.com"])
    deliver_due()
    deliver_after(days=1)
    assert [mail.to for mail in mailoutbox] == [["ann@example.com"], ["bob@example.com"]]
    assert mailoutbox[0].body.startswith("Too many items wait.")


def test_a_webhook_is_signed_with_the_projects_secret(external, receiver, run):
    raised = alert(external, alert_webhook=receiver.url)
    deliver_due()
    [(_, headers, body)] = receiver.received
    secret = run("alerts", "bot", "--secret")[0]["secret"]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.new(base64.b64decode(secret.removeprefix("whsec_")), signed, hashlib.sha256)
    assert headers["webhook-signature"] == "v1," + base64.b64encode(digest.digest()).decode()
    assert (json.loads(body)["kind"], json.loads(body)["id"]) == ("backlog", raised.id)
    assert secret != channels.webhook_secret(make_project("other", kind="external"))


def test_a_failure_is_retried_later_under_the_same_id_and_never_redirected(external, receiver):
    receiver.statuses = [500, 307]
    delivery = alert(external, alert_webhook=receiver.url).deliveries
    deliver_due()
    deliver_due()
    assert (len(receiver.received), delivery.get().error) == (1, "HTTP 500")
    deliver_after(seconds=70)
    deliver_after(seconds=140)  # The second wait is two minutes.
    assert (len(receiver.received), delivery.get().error) == (2, "HTTP 307")
    deliver_after(minutes=4)
    assert (delivery.get().status, delivery.get().attempts) == ("sent", 3)
    assert len({(path, headers["webhook-id"]) for path, headers, _ in receiver.received}) == 1


def test_retries_end(external, receiver, monkeypatch):
    monkeypatch.setattr(deliveries, "MAX_ATTEMPTS", 2)
    receiver.statuses = [503] * 9
    raised = alert(external, alert_webhook=receiver.url)
    for days in range(4):
        deliver_after(days=days)
    assert (len(receiver.received), raised.deliveries.get().status) == (2, "failed")


def test_a_silent_receiver_holds_up_no_other_delivery(external, receiver, mailoutbox, monkeypatch):
    monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 0.2)
    receiver.awake.clear()
    raised = alert(external, alert_webhook=receiver.url)
    configure(external, alert_emails=["ann@example.com"])
    raise_alert(external, AlertKind.STALE, "Stale.")
    deliver_due()
    assert raised.deliveries.get().error.endswith("Timeout")
    assert len(mailoutbox) == 1


def test_a_delivery_left_by_a_dead_worker_is_taken_up(external, mailoutbox, monkeypatch):
    def die(*arguments):
        raise SystemExit

    alert(external, alert_emails=["ann@example.com"])
    with monkeypatch.context() as patch:
        patch.setattr(deliveries, "send_email", die)
        with pytest.raises(SystemExit):
            deliver_due()
    deliver_due()
    assert not mailoutbox
    deliver_after(minutes=11)
    assert len(mailoutbox) == 1


def test_a_removed_address_is_not_written_to(external, mailoutbox):
    alert(external, alert_emails=["ann@example.com"])
    configure(external, alert_emails=None)
    deliver_due()
    assert (mailoutbox, Delivery.objects.get().status) == ([], "failed")


@pytest.mark.django_db(transaction=True)
def test_workers_at_once_send_each_delivery_once(mailoutbox):
    addresses = [f"user{number}@example.com" for number in range(8)]
    alert(make_project("bot", kind="external"), alert_emails=addresses)
    at_once(deliver_due, deliver_due, deliver_due)
    assert sorted(mail.to[0] for mail in mailoutbox) == addresses


@pytest.mark.parametrize(
    "setting",
    [
        {"alert_emails": ["ann@example.com\nBcc: bob@example.com"]},
        {"alert_emails": ["ann@example.com, bob@example.com"]},
        {"alert_emails": ["ann"]},
        {"alert_emails": ["ann@"]},
        {"alert_emails": [""]},
        {"alert_webhook": "example.com/hook"},
        {"alert_webhook": "ftp://example.com/hook"},
        {"max_ece": "nan"},
    ],
)
def test_a_bad_setting_is_refused_by_name(external, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        configure(external, **setting)


@pytest.fixture
def mail_server(settings):
    """A real SMTP server on loopback, which knows every mailbox but `gone`."""

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
            envelope.rcpt_tos.append(address)
            return "550 No such mailbox" if address.startswith("gone@") else "250 OK"

        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            received.append(message_from_bytes(envelope.content))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    received, controller = [], Controller(Handler(), hostname="127.0.0.1", port=port)
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", port, False
    yield received
    controller.stop()


def test_a_test_goes_to_every_address_and_the_admin_shows_what_became_of_it(
    external, receiver, mail_server, admin_client
):
    addresses = ["ann@example.com", "gone@example.com"]
    configure(external, alert_emails=addresses, alert_webhook=receiver.url)
    admin_client.post("/admin/projects/bot/alerts/test/")
    deliver_due()

    assert [(mail["To"], mail["Subject"]) for mail in mail_server] == [
        ("ann@example.com", "[Sprout] bot: A test")
    ]
    assert len(receiver.received) == 1
    page = admin_client.get("/admin/projects/bot/alerts/").text
    assert "Failed</span> To gone@example.com: The mail server refused the address." in page
    assert ("Sent</span> To the webhook" in page, receiver.url in page) == (True, False)


def test_the_overview_says_that_an_alert_could_not_be_sent(external, receiver, admin_client):
    receiver.statuses = [500]
    alert(external, alert_webhook=receiver.url)
    deliver_due()
    assert "An alert could not be sent" in admin_client.get("/admin/").text
    deliver_after(minutes=2)
    assert "An alert could not be sent" not in admin_client.get("/admin/").text


def test_slack_gets_the_latest_message_as_text_that_mentions_nobody(external, receiver):
    alert(external, alert_webhook=receiver.url)
    raise_alert(external, AlertKind.BACKLOG, "Where team is <!channel> & co.")
    deliver_due()
    [(_, _, body)] = receiver.received
    assert json.loads(body)["text"] == (
        "[Sprout] bot: Reviews are piling up. Where team is &lt;!channel&gt; &amp; co."
    )
