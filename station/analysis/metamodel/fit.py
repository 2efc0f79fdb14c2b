"""Fits a metamodel, cross-validates it and stores it."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from station.analysis.metamodel.file import ModelFile
from station.analysis.metamodel.messages import Checked, Options, Report, Validation
from station.analysis.metamodel.records import read_cycles
from station.analysis.metamodel.shelf import Fitted, save
from station.analysis.metamodel.source import Source
from station.analysis.metamodel.table import read_table
from station.analysis.process import progress
from station.errors import BadInput
from station.metamodel.data import FREQUENCY, Data, band_residuals_db, thinned
from station.metamodel.design import coefficient_names
from station.metamodel.domain import domain_of
from station.metamodel.model import fit
from station.metamodel.nuts import require_numpyro
from station.metamodel.prediction import Estimate, parameters, scatter_db
from station.metamodel.terms import Prior, Spec
from station.metamodel.validation import cross_validate, folds_of, usual_grouping
from station.recipe.loading import parse_toml
from station.records.queries import Filter
from station.records.store import Store

_SHOWN_ROWS = 2000
_FITTING = 0.6  # of the work; the rest is cross-validation


def model_file(options: Options, source: str = "the model file") -> ModelFile:
    """Refuses at once what would otherwise fail after a long read."""
    if options.method == "nuts":
        require_numpyro()
    return parse_toml(ModelFile, options.model, source)


def fit_table(store: Store, options: Options, stated: ModelFile, path: Path, name: str) -> Report:
    progress(0.0, f"reading {name}")
    return _fit(store, options, stated, read_table(path, stated.columns, name))


def fit_records(store: Store, options: Options, stated: ModelFile, where: Filter, last: int) -> Report:
    progress(0.0, "reading the records")
    return _fit(store, options, stated, read_cycles(store, where, last, stated.columns))


def _fit(store: Store, options: Options, stated: ModelFile, source: Source) -> Report:
    rng = np.random.default_rng(0)  # the same data give the same model
    spec = stated.spec(source.data.columns, source.frequency_name)
    data, notes = thinned(source.data, rng), list(source.notes)
    if np.ptp(data.level_db) == 0:
        raise BadInput(f"{source.description}: every level is the same, so there is nothing to fit")
    if len(data.level_db) < len(source.data.level_db):
        notes.append(
            f"fitted to a random {data.part_count} of {source.data.part_count} parts "
            f"({len(data.level_db)} of {len(source.data.level_db)} rows)"
        )
    model = fit(spec, data, options.method, rng, lambda share: progress(_FITTING * share, "fitting"))
    try:
        validation, checked = _validate(spec, data, options, rng)
    except BadInput as error:
        validation, checked = None, Checked()
        notes.append(f"not cross-validated: {error}")
    if validation and validation.coverage_95 < 0.9:
        notes.append(
            f"the 95 % intervals covered only {validation.coverage_95:.0%} of held-out rows: they are too narrow"
        )
    if validation and validation.r2_within_bands < 0 and len(data.columns) > 1:
        notes.append("the conditions explain nothing: held-out parts were predicted no better than by each band's mean")
    estimates = parameters(model)
    notes += _conflicts({coefficient_names(each)[0]: each.prior for each in spec.terms if each.prior}, estimates)

    domain = domain_of(data.columns, spec.derived)
    frequencies_hz = tuple(model.scatter.knots_hz.tolist())
    report = Report(
        name=options.name,
        source=source.description,
        simulated=source.simulated,
        fitted_at=datetime.now(UTC).isoformat(timespec="seconds"),
        model=options.model,
        method=options.method,
        rows=len(data.level_db),
        parts=data.part_count,
        notes=tuple(notes),
        ranges=domain.ranges,
        categories=domain.categories,
        frequencies_hz=frequencies_hz,
        limits_db=tuple(map(source.limits_db.get, frequencies_hz)),
        derived=model.design.derived,
        parameters=estimates,
        scatter_db=scatter_db(model),
        terms_db=dict(zip(model.design.pools, map(Estimate.of, model.pool_db.T), strict=True)),
        convergence=model.convergence,
        validation=validation,
    )
    save(store, Fitted(report, checked, model, domain))
    return report


def _validate(spec: Spec, data: Data, options: Options, rng: np.random.Generator) -> tuple[Validation, Checked]:
    def told(share: float) -> None:
        progress(_FITTING + (1 - _FITTING) * share, "cross-validating")

    by = options.group_by or usual_grouping(data, options.folds)
    folds = folds_of(data, by, options.folds, rng)
    held = cross_validate(spec, data, folds, "normal", rng, told)
    within = 1 - held.rmse_db**2 / max(float(band_residuals_db(data).var()), 1e-12)
    shown = np.sort(rng.permutation(len(folds))[:_SHOWN_ROWS])
    rows = (data.columns[FREQUENCY], held.observed_db, held.predicted_db, held.covered)
    return (
        Validation(int(folds.max()) + 1, by, held.r2, within, held.rmse_db, float(held.covered.mean())),
        Checked(*(tuple(each[shown].tolist()) for each in rows)),
    )


def _conflicts(priors: dict[str, Prior], estimates: dict[str, Estimate]) -> list[str]:
    return [
        f"the data contradict the prior on {name}: {estimates[name].value:.3g}, not {prior.mean:g} ± {prior.sd:g}"
        for name, prior in priors.items()
        if abs(estimates[name].value - prior.mean) > 2.5 * prior.sd
    ]
