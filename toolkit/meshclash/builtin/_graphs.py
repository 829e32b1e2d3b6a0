"""Connected components, for readers and rules. Importing this module loads SciPy."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from meshclash.builtin._arrays import Ints


def component_labels(count: int, a: NDArray[np.integer], b: NDArray[np.integer]) -> Ints:
    """Label `count` nodes by their components, given the edges from `a[i]` to `b[i]`.

    The components are numbered in the order of their first nodes.
    """
    links = a != b
    graph = coo_array((np.ones(links.sum(), bool), (a[links], b[links])), shape=(count, count))
    labels: Ints = connected_components(graph, directed=False)[1].astype(np.int64)
    return labels
