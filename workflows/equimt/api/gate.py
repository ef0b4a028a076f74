"""Apply the release gate to a stored run, a model or an audit."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from equimt_core.errors import InputError
from equimt_core.settings import format_suggestion, validate_settings
from equimt_evaluate.bias.result import AuditResult
from equimt_evaluate.comparison import Evaluation, JsonObject
from equimt_evaluate.gate.audit_file import read_audit
from equimt_evaluate.gate.checks import Candidate, GateCheck, list_warnings, run_checks
from equimt_evaluate.gate.verdict import GateResult
from equimt_evaluate.settings import GateSettings
from equimt_nmt.hub.files import is_hub_model
lazy from equimt.api.audit import audit
lazy from equimt.api.models import load_translator
lazy from equimt.inputs.arguments import resolve_suite
lazy from equimt.run_results import Run, open_run
lazy from equimt_core.store.run_state import LATEST, RELEASED, RunState

GateSubject = str | Path | AuditResult
"""`RUN`, `RUN/VARIANT`, `hf:NAME`, a model directory, a file from `audit --json`, or a result of `equimt.audit`."""

DEFAULT_MODEL_SUITE = "winomt"
"""The suite on which a model from outside the store is audited, unless `limits` specifies suites."""


class _StoredSubject:
    """A stored run, optionally restricted to one variant."""

    # Not a dataclass: that would evaluate the annotation `Run`, and so trigger its lazy import.
    def __init__(self, run: Run, variant: str | None, reference: str) -> None:
        self.run, self.variant = run, variant
        self.reference = reference
        """The run reference that the user passed: a run name, a study name, `latest` or `released`."""

    @property
    def declared_settings(self) -> dict[str, Any]:
        """The gate settings declared in the run's study. `variant` defaults to the first variant."""
        gate = self.run.study.get("gate")
        return (
            {}
            if gate is None
            else gate | {"variant": gate.get("variant") or next(iter(self.get_first_seed_results()))}
        )

    @property
    def rejection_message(self) -> str | None:
        """A message if the run is a retraining cycle that did not pass its comparison with the released model."""
        was_compared = any(
            "against" in task.inputs for task in self.run.run_state.header.tasks if task.name == "gate"
        )
        if not was_compared or not self.run.gate or self.run.gate["verdict"] == "pass":
            return None
        return (
            "Its retraining run also compared it with the released model, and did not release it: "
            f"that verdict was {self.run.gate['verdict']}. `equimt report {self.run.name}` shows the reasons."
        )

    def check_newer_runs(self) -> list[GateCheck]:
        """Return a check that does not pass if `reference` skipped a newer run because it has no results."""
        if self.reference in (self.run.name, RELEASED):
            return []
        for run_state in RunState.list_runs(self.run.run_state.store):  # newest first
            if run_state.name == self.run.name:
                break
            if (
                self.reference in (LATEST, run_state.header.study["name"])
                and (status := Run(run_state).status) != "done"
            ):
                reason = (
                    f"The newer run {run_state.name} has status {status}, "
                    f"so {self.reference!r} is still {self.run.name}. "
                    f"Complete the newer run, or use `equimt gate {self.run.name}` to check the older one."
                )
                return [GateCheck("", "run", "inconclusive", reason)]
        return []

    def get_first_seed_results(self) -> dict[str, JsonObject]:
        """Return the results of each variant's first seed, keyed by variant."""
        systems: dict[str, JsonObject] = {}
        for system in self.run.results["systems"]:
            systems.setdefault(system["variant"], system)
        return systems

    def fetch_evaluation(self, variant: str, output_directory: Path) -> Evaluation | None:
        """Download the evaluation of `variant` into `output_directory`. Return None if the variant failed."""
        systems = self.get_first_seed_results()
        if variant not in systems:
            raise InputError(
                f"run {self.run.name} has no variant {variant!r}{format_suggestion(variant, list(systems))}"
            )
        if systems[variant]["status"] == "failed":
            return None
        task = f"evaluate/{variant}/{systems[variant]['seed']}"
        return Evaluation.load(self.run.fetch(task, Path(tempfile.mkdtemp(dir=output_directory))))


def gate(
    candidate: GateSubject,
    against: GateSubject | None = None,
    *,
    limits: Mapping[str, Any] | None = None,
    store: str | None = None,
    lang: str | None = None,
) -> GateResult:
    """Check `candidate` against thresholds and, if `against` is given, for regressions relative to it.

    `limits` override the limits of the candidate's study, which override the defaults. In a run that declares no
    gate, every variant must pass unless one is named. A model from outside the store is first audited on its
    translations into `lang`.
    """
    if _is_model(candidate) or _is_model(against):
        return _run_gate_on_models(candidate, against, limits or {}, store, lang)
    candidate_subject = _load_subject(candidate, store)
    baseline_subject = None if against is None else _load_subject(against, store)
    declared_settings = (
        candidate_subject.declared_settings if isinstance(candidate_subject, _StoredSubject) else {}
    )
    settings = validate_settings(GateSettings, declared_settings | dict(limits or {}), "gate")
    with tempfile.TemporaryDirectory() as temporary_directory:
        scratch_directory = Path(temporary_directory)
        if not isinstance(candidate_subject, _StoredSubject):
            checks = run_checks(
                settings,
                candidate_subject,
                _load_baseline(baseline_subject, settings.variant, scratch_directory),
            )
            return GateResult(settings, checks, warnings=list_warnings(settings, candidate_subject))
        selected_variant = candidate_subject.variant or settings.variant
        checks, warnings = candidate_subject.check_newer_runs(), []
        for variant in [selected_variant] if selected_variant else candidate_subject.get_first_seed_results():
            variant_checks = [GateCheck("", "variant", "fail", "The variant failed, so it has no scores.")]
            if evaluation := candidate_subject.fetch_evaluation(variant, scratch_directory):
                variant_checks = run_checks(
                    settings, evaluation, _load_baseline(baseline_subject, variant, scratch_directory)
                )
                warnings += list_warnings(settings, evaluation)
            checks += [replace(check, variant=variant) for check in variant_checks]
        is_declared_gate = against is None and selected_variant == declared_settings.get("variant")
        message = candidate_subject.rejection_message if is_declared_gate else None
        return GateResult(
            settings, checks, message, candidate_subject.run.name, list(dict.fromkeys(warnings))
        )


def _is_model(subject: GateSubject | None) -> bool:
    return isinstance(subject, str | Path) and (
        is_hub_model(subject) or Path(subject, "config.json").is_file()
    )


def _run_gate_on_models(
    candidate: GateSubject,
    against: GateSubject | None,
    limits: Mapping[str, Any],
    store: str | None,
    lang: str | None,
) -> GateResult:
    """Audit `candidate` and `against` where they are models, and apply the gate to each suite's audits."""
    settings = validate_settings(GateSettings, limits, "gate")
    subjects = [candidate, against]
    # Load the other subject first, so that a missing one fails before the slow translation.
    non_model_subjects = {
        index: _load_subject(subject, store)
        for index, subject in enumerate(subjects)
        if subject is not None and not _is_model(subject)
    }
    if isinstance(non_model_subjects.get(0), _StoredSubject):
        raise InputError(
            f"a run can only be compared with a run; to compare with {against}, export the model first"
        )
    models = {}
    for index, model in enumerate(subjects):
        if _is_model(model):
            models[index] = load_translator(str(model), src="en", tgt=lang)
            lang = models[index].languages[1]
    sources = {
        suite_name: resolve_suite(suite_name, lang)[1].sources
        for suite_name in settings.suites or (DEFAULT_MODEL_SUITE,)
    }
    checks = []
    for suite_name, lines in sources.items():
        audits = {
            index: audit(lang=str(lang), suite=suite_name, hyp=model.translate(lines))
            for index, model in models.items()
        }
        suite_limits = {**limits, "suites": [audits[min(audits)].suite]}
        checks += gate(
            audits.get(0, candidate), audits.get(1, against), limits=suite_limits, store=store
        ).checks
    return GateResult(settings, checks)


def _load_subject(subject: GateSubject, store: str | None) -> JsonObject | _StoredSubject:
    if isinstance(subject, AuditResult):
        return subject.to_dict()
    path = Path(subject)
    if path.suffix.lower() == ".json" or (path.exists() and not path.is_dir()):
        return read_audit(path)
    run_reference, _, variant = str(subject).partition("/")
    return _StoredSubject(open_run(run_reference, store), variant or None, run_reference)


def _load_baseline(
    against: JsonObject | _StoredSubject | None, variant: str | None, scratch_directory: Path
) -> Candidate | None:
    """Return the baseline: the variant named in `against`, else its study's gate variant, else `variant`."""
    if not isinstance(against, _StoredSubject):
        return against
    variant = against.variant or against.declared_settings.get("variant") or variant
    if variant is None:
        first_variant = next(iter(against.get_first_seed_results()))
        raise InputError(f"name the variant to compare with, as in {against.run.name}/{first_variant}")
    evaluation = against.fetch_evaluation(variant, scratch_directory)
    if evaluation is None:
        raise InputError(f"{variant} failed in run {against.run.name}, so there is nothing to compare with")
    return evaluation
