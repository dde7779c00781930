"""The Python names that the released docs show, and those that deployments are set up with."""

from importlib import import_module

import pytest

NAMES = {
    "calibration.errors": "InputError",
    "calibration.stats": """CalibrationSummary Calibrator Certificate Evidence auroc bound_at
        brier_score certify_threshold choose_calibrator expected_calibration_error first_alarm
        fit_logistic fit_scores load_calibrator log_loss reliability_bins risk_coverage
        summarise""",
    "calibration.stats.bands": "band_cutoff",
    "calibration.stats.calibrators": "RetrievalScorer",
    "calibration.stats.drift": "compare_numbers compare_categories compare_slices holm",
    "calibration.stats.intervals": "proportion_interval upper_bound bootstrap_interval",
    "calibration.stats.metrics": "calibration_gap brier_decomposition auroc_interval cohens_kappa",
    "calibration.stats.multiclass": "fit_class_temperature scale_probabilities",
    "calibration.stats.reliability": "debiased_ece ece_noise_floor ece_interval ece_exceeds",
    "calibration.stats.selection": "cross_predict",
    "calibration.stats.thresholds": "threshold_for_coverage threshold_for_cost",
    "calibration.models.records": "append",
    "confessions.rewards": "score_response score_case",
    "confessions.settings": "ReasoningSettings",
    "confessions.traces": "score_trace",
    "assistant.carding": "CardOptions assess_file make_card",
    "assistant.claims.checking": "check_answer",
    "assistant.claims.settings": "ClaimSettings",
    "sprout_site.celery": "app",
    "sprout_site.cli": "main",
    "sprout_site.settings": "DATABASES INSTALLED_APPS",
}
TASKS = {
    "assistant.tasks.index_upload",
    "assistant.tasks.sweep_uploads",
    "calibration.tasks.sweep_deliveries",
    "sprout_site.tasks.run_night",
    "sprout_site.tasks.run_refit",
    "sprout_site.tasks.sweep_nights",
    "sprout_site.tasks.sweep_refits",
}


@pytest.mark.parametrize("module", NAMES)
def test_a_documented_name_keeps_its_import_path(module):
    assert set(NAMES[module].split()) <= set(dir(import_module(module)))


def test_queued_tasks_keep_their_names():
    from sprout_site.celery import app

    app.loader.import_default_modules()
    assert set(app.tasks) >= TASKS


def test_the_documented_error_is_the_one_raised():
    from calibration import stats
    from calibration.errors import InputError

    with pytest.raises(InputError):
        stats.summarise([1.5], [True])


def test_the_documented_calls_still_work(write):
    from assistant.carding import CardOptions, assess_file
    from confessions.rewards import score_response
    from confessions.settings import ReasoningSettings

    proper = ReasoningSettings(reward_scheme="proper")
    assert score_response("6 * 7 = 42.", "42", 0.9, ["42"], settings=proper).reward.total == 2.98
    log = write("log.csv", "confidence,correct\n" + "0.9,1\n0.9,1\n0.6,0\n" * 40)
    summary = assess_file(log, CardOptions(max_error=0.05)).summary
    assert summary.verdict
    assert summary.policy.abstain_rule


@pytest.mark.models
def test_check_answer_takes_its_released_arguments():
    from assistant.claims.checking import check_answer
    from assistant.claims.settings import ClaimSettings

    check = check_answer("", "Entry is free.", ["Entry is free."], ClaimSettings())
    assert (check.status, check.claims[0].quote) == ("supported", "Entry is free.")
