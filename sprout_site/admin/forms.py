"""What the admin's forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from calibration.models import Judgement
from calibration.review.verdicts import VerdictRequest
from sprout_core.errors import InputError, UnavailableError
from sprout_core.validation import parse


def cleaned(form: forms.Form) -> dict[str, Any]:
    """The form's values, or an InputError that names each bad field."""
    if not form.is_valid():
        causes = (f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
        raise InputError(" ".join(causes))
    return form.cleaned_data


@contextmanager
def refusals_shown_on(form: forms.Form) -> Iterator[None]:
    """Turn a service's refusal into the form's error, so that nothing typed is lost."""
    try:
        yield
    except (InputError, UnavailableError) as error:
        form.add_error(None, str(error))


def reason_field(*, required: bool) -> forms.CharField:
    hint = "Kept in the record, beside your name."
    return forms.CharField(label="Reason", max_length=2_000, required=required, help_text=hint)


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(choices=Judgement.choices)
    label = forms.CharField(required=False, max_length=200)
    correction = forms.CharField(label="The right answer", required=False, max_length=20_000)
    note = forms.CharField(required=False, max_length=20_000)

    def request(self) -> VerdictRequest:
        return parse(VerdictRequest, cleaned(self))
