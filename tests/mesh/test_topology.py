from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

from meshclash.mesh.topology import EdgeKind, Topology


@pytest.fixture(params=range(12))
def faces(request):
    """Random faces on few vertices, where every kind of edge occurs."""
    rng = np.random.default_rng(request.param)
    return rng.integers(0, 4 + 3 * request.param, (40, 3)).astype(np.int32)


def half_edges_by_edge(faces):
    edges = defaultdict(list)
    for index, face in enumerate(faces.tolist()):
        for k in range(3 if len(set(face)) == 3 else 0):
            start, end = face[k], face[(k + 1) % 3]
            edges[frozenset((start, end))].append((3 * index + k, start))
    return edges


def groups_of(count, cliques):
    graph = nx.empty_graph(count)
    for clique in cliques:
        nx.add_path(graph, clique)
    labels = np.empty(count, int)
    for number, group in enumerate(sorted(nx.connected_components(graph), key=min)):
        labels[list(group)] = number
    return labels.tolist()


def test_edges_match_a_dictionary(faces):
    edge, kind = list(range(faces.size)), [EdgeKind.COLLAPSED] * faces.size
    for uses in half_edges_by_edge(faces).values():
        shape = (len(uses), len({start for _, start in uses}))
        kinds = {(1, 1): EdgeKind.OPEN, (2, 1): EdgeKind.INCONSISTENT, (2, 2): EdgeKind.MANIFOLD}
        for half_edge, _ in uses:
            edge[half_edge], kind[half_edge] = uses[0][0], kinds.get(shape, EdgeKind.NONMANIFOLD)
    topology = Topology(faces, 40)
    assert topology.edge.tolist() == edge
    assert topology.kind.tolist() == kind


def test_copies_match_a_dictionary(faces):
    first = {}
    expected = [first.setdefault(tuple(sorted(face)), i) for i, face in enumerate(faces.tolist())]
    assert Topology(faces, 40).first_copy.tolist() == expected


def test_shells_components_and_fans_match_networkx(faces):
    topology, edges = Topology(faces, 40), half_edges_by_edge(faces)
    on_edge = {ends: [half_edge // 3 for half_edge, _ in uses] for ends, uses in edges.items()}
    assert topology.shell.tolist() == groups_of(40, on_edge.values())
    at_vertex = [np.flatnonzero((faces == v).any(axis=1)).tolist() for v in range(40)]
    assert topology.component.tolist() == groups_of(40, at_vertex)
    corners = [
        [3 * face + faces[face].tolist().index(vertex) for face in sharing]
        for ends, sharing in on_edge.items()
        for vertex in ends
    ]
    corners += [
        (3 * index + np.flatnonzero(face == vertex)).tolist()  # a repeated vertex
        for index, face in enumerate(faces)
        for vertex in face
    ]
    assert topology.fan.tolist() == groups_of(120, corners)


def test_no_faces():
    topology = Topology(np.zeros((0, 3), np.int32), 0)
    assert len(topology.edges(EdgeKind.OPEN)) == len(topology.shell_is_closed) == 0
    assert len(topology.first_copy) == len(topology.fan) == len(topology.component) == 0


def test_a_fan_of_a_million_faces_takes_linear_time():
    ring = np.arange(1_000_000, dtype=np.int32)
    topology = Topology(
        np.stack([0 * ring, ring + 1, np.roll(ring, -1) + 1], axis=1), len(ring) + 1
    )
    assert len(topology.edges(EdgeKind.OPEN)) == len(topology.edges(EdgeKind.MANIFOLD)) == len(ring)
