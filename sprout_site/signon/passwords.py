"""The password form, which makes a username wait after a run of wrong passwords."""

import logging
import math
from datetime import timedelta
from typing import Any

from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from sprout_core.text.wording import counted
from sprout_site.models import LoginFailures

logger = logging.getLogger("sprout.logins")

FREE_ATTEMPTS = 5
WAIT_MINUTES = (1, 2, 4, 8, 15)
FORGOTTEN_AFTER = timedelta(days=1)


class LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        name = self.cleaned_data.get("username")
        if name is None or not self.cleaned_data.get("password"):
            return super().clean()
        user = User.objects.filter(username=name).first()
        # With the password's hash in the digest, setting a new password ends the wait.
        counter = f"{name}\0{user.password if user else ''}"
        digest = salted_hmac("login failures", counter, algorithm="sha256").hexdigest()
        if minutes := _count_attempt(digest):
            self._log("Login refused after too many wrong passwords", user)
            raise ValidationError(
                f"Too many wrong passwords. Try again in {counted(minutes, 'minute')}.", "throttled"
            )
        try:
            cleaned = super().clean()
        except ValidationError:
            self._log("Login failed", user)
            raise
        LoginFailures.objects.filter(pk=digest).delete()
        return cleaned

    def _log(self, event: str, user: User | None) -> None:
        # An unknown name is left out, as it may be a password typed in the wrong box.
        address = self.request.META.get("REMOTE_ADDR") if self.request else None
        logger.warning("%s: %s, from %s", event, user or "an unknown username", address)


@transaction.atomic
def _count_attempt(digest: str) -> int:
    """The minutes left to wait, or 0. Counting first holds back parallel guesses too."""
    LoginFailures.objects.filter(next_attempt_at__lt=timezone.now() - FORGOTTEN_AFTER).delete()
    failures, _ = LoginFailures.objects.select_for_update().get_or_create(digest=digest)
    now = timezone.now()
    if failures.count >= FREE_ATTEMPTS and failures.next_attempt_at > now:
        return math.ceil((failures.next_attempt_at - now) / timedelta(minutes=1))
    failures.count += 1
    over = failures.count - FREE_ATTEMPTS
    wait = WAIT_MINUTES[min(over, len(WAIT_MINUTES) - 1)] if over >= 0 else 0
    failures.next_attempt_at = now + timedelta(minutes=wait)
    failures.save()
    return 0
