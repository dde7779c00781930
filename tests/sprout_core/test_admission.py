import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sprout_core import admission
from sprout_core.errors import BusyError
from sprout_core.limits import limits
from tests.installation import eventually


class Request:
    """A request on a thread of its own, which does as it is told."""

    def __init__(self, lane, *, may_rest=True):
        self.thread, self.gone = ThreadPoolExecutor(1), threading.Event()
        self.caller = admission.Caller(self.gone.is_set, lambda: may_rest)
        self.do(admission.arrive, self.caller)
        self.joined = self.do(admission.join, lane)
        self.started = self.do(admission.take_turn)
        eventually(lambda: self.started.done() or self.caller in admission._waiting)

    def do(self, *call):
        return self.thread.submit(*call)

    @property
    def running(self):
        return self.caller.turn.is_set()


@pytest.fixture
def send(monkeypatch):
    for name, value in {"running": 1, "waiting": 2, "open": 4}.items():
        monkeypatch.setattr(limits(), f"max_{name}_requests", value)
    admission.leave()
    sent = []

    def send_request(lane, **options):
        sent.append(Request(lane, **options))
        return sent[-1]

    yield send_request
    for done in [request.do(admission.leave) for request in sent]:
        done.result()
    assert not any([admission._open, admission._running, admission._waiting])


def test_a_full_lane_queues_in_order_then_refuses_and_delays_no_other(send):
    first, second, third, fourth = (send("a") for _ in range(4))
    with pytest.raises(BusyError, match="SPROUT_MAX_WAITING_REQUESTS"):
        fourth.started.result()
    assert send("b").running
    first.do(admission.leave).result()
    assert (second.running, third.running) == (True, False)


def test_a_turn_goes_to_a_lane_that_may_use_it(send):
    _, blocked, ending, _, waiting = (send(lane) for lane in "aabcd")
    assert not waiting.running
    ending.do(admission.leave).result()
    assert (blocked.running, waiting.running) == (False, True)


def test_a_caller_who_left_or_waited_too_long_gets_no_turn(send, monkeypatch):
    send("a")
    left = send("a")
    left.gone.set()
    with pytest.raises(BusyError, match="caller left"):
        left.started.result()
    monkeypatch.setattr(limits(), "max_waiting_seconds", 0)
    with pytest.raises(BusyError, match="SPROUT_MAX_WAITING_SECONDS"):
        send("a").started.result()


def test_a_request_that_stood_aside_comes_back_first_though_the_queue_is_full(send):
    first, aside = send("a"), admission.aside()
    first.do(aside.__enter__).result()
    second, third, _ = (send("a") for _ in range(3))
    with pytest.raises(BusyError, match="SPROUT_MAX_OPEN_REQUESTS"):
        send("a").joined.result()
    back = first.do(aside.__exit__, None, None, None)
    eventually(lambda: first.caller in admission._waiting)
    second.do(admission.leave)
    back.result()
    assert (first.running, third.running) == (True, False)


def test_a_request_in_a_transaction_keeps_its_turn(send):
    """Those who took it might wait for its lock, and it for their turns."""
    first, aside = send("a", may_rest=False), admission.aside()
    first.do(aside.__enter__).result()
    assert not send("a").running
