from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from annotator.geometry.assembly.plans import baselines, plan_hits

from .figures import Figure
from .ikea import entries, parts_of


def measure() -> Iterator[Figure]:
    scores = defaultdict(list)
    for entry in entries():
        classes = entry.geometric_equivalence_relation.items()
        twins = [sorted(map(int, names)) for name, names in classes if "," not in name]
        for name, tree in baselines(parts_of(entry)).items():
            scores[name].append([hits.f1 for hits in plan_hits(tree, entry.assembly_tree, twins)])
    for name, rows in scores.items():
        for matching, f1 in zip(("parts", "pieces"), np.mean(rows, axis=0), strict=True):
            yield Figure(f"{name}: F1 by {matching}, {len(rows)} real trees", f1)
