"""Find the templates that two of a log's sources both print."""

from dataclasses import replace

import numpy as np

from unbraid.separation.chains import count_chains, member_numbers
from unbraid.separation.findings import Findings
from unbraid.separation.headers import Headers
from unbraid.separation.sample import Sample
from unbraid.separation.sharing import Fit, SharingSearch

# A further writer is tried for this many templates, if they have this many events and this
# affinity, as z, to it.
_CANDIDATES = 16
_FEWEST_EVENTS = 20
_AFFINITY = 4.0
_ITERATIONS = 8
# No log is a chain, so handing a template's events to another source always gains a little.
# A true second writer gains more than this many nats for each event, and in all.
_NATS_PER_EVENT = 1.2
_NATS = 60.0
# A writer left with less than this part of a template never was one.
_TRACE = 0.05


def with_shared_templates(
    findings: Findings, sample: Sample, headers: Headers, forced: bool
) -> Findings:
    """With `forced`, any gain in evidence is enough."""
    if findings.verdict != "split":
        return findings
    sharing = SharingSearch(sample)
    fit = disjoint = sharing.disjoint(findings.sources)
    pull = sharing.pull(fit)
    for source, owned in enumerate(fit.owns):
        foreign = (headers.layouts >= 0) & ~np.isin(headers.layouts, headers.layouts[owned])
        pull[source, owned | foreign | (sample.counts < _FEWEST_EVENTS)] = -np.inf
    for cell in np.argsort(-pull, axis=None, kind="stable")[:_CANDIDATES]:
        if pull.flat[cell] < _AFFINITY:
            break
        start = _handed_over(sharing, fit, *divmod(int(cell), pull.shape[1]))
        wider = sharing.refit(start, start.owns, iterations=_ITERATIONS)
        needed = max(_NATS, _NATS_PER_EVENT * wider.chains.written().flat[cell])
        if wider.evidence - fit.evidence > (0.0 if forced else needed):
            fit = wider
    if fit is disjoint:
        return findings
    owns = fit.owns & (sharing.parts(fit) >= min(_TRACE, 0.9 / len(fit.owns)))
    if owns.any(axis=1).all():
        fit = sharing.refit(fit, owns, iterations=_ITERATIONS)
    return replace(findings, chains=fit.chains)


def _handed_over(sharing: SharingSearch, fit: Fit, source: int, symbol: int) -> Fit:
    """A start for EM, in which the source wrote the template wherever it had the turn before.

    A share of the events taken at random would not do: the present owner explains them too well.
    """
    sample = sharing.sample
    decoded, _ = sharing.decoded(fit)
    writers = np.nonzero(fit.owns)[0][decoded.symbols][decoded.codes]
    rows = sample.positions(symbol)
    writers[rows[writers[rows - 1] == source]] = source
    owns = fit.owns.copy()
    owns[source, symbol] = True
    return Fit(count_chains(owns, member_numbers(owns)[writers, sample.codes], sample), 0.0)
