from collections.abc import Iterator

import numpy as np

from annotator.geometry.assembly.relations import gaps, suggest_connections, suggest_twins

from .figures import Figure
from .ikea import entries, parts_of

FAR = 0.02  # of the diagonal


def measure() -> Iterator[Figure]:
    rows, twins = [], []
    for entry in entries():
        parts, truth = parts_of(entry), set(entry.connection_relation)
        found = set(suggest_connections(parts))
        diagonal = float(np.linalg.norm(np.ptp(np.concatenate([part.vertices for part in parts]), axis=0)))
        rows.append(
            (2 * len(found & truth), len(found) + len(truth), len(truth - gaps(parts, FAR * diagonal).keys()))
        )
        alike, listed = (
            {(a, b) for a, b, mirrored in suggest_twins(parts) if not mirrored},
            entry.geometric_equivalence_relation,
        )
        known = sorted(int(key) for key in listed if "," not in key)
        twins += [((a, b) in alike) == (str(b) in listed[str(a)]) for a in known for b in known if a < b]
    hits, totals, far = np.array(rows).T
    yield Figure(
        "F1 of suggested connections, mean over objects",
        (hits / totals).mean(),
        baseline=0.957,
        at_least=0.97,
    )
    yield Figure("The same over all pairs together", hits.sum() / totals.sum())
    yield Figure("Listed connections between parts that lie far apart", far.sum())
    yield Figure(
        f"Mean F1 over the {(far == 0).sum()} objects that have none of those",
        (hits / totals)[far == 0].mean(),
    )
    yield Figure(f"Equivalence right, of {len(twins)} pairs that the dataset decides", float(np.mean(twins)))
