"""The queues of a wavefront, in which its members wait for their next step. See `wavefront.py`."""

from typing import NamedTuple

from meshclash.bvh.ray.traversal import MAX_WAVEFRONT, POP_AGAIN, pop
from meshclash.kernel.arrays import Indices, Record
from meshclash.kernel.jit import inlined
from meshclash.kernel.lanes import WIDTH, Lanes, Mask, append, compress, lane_numbers, load, store

# Prefetches run this many entries ahead in a queue. Past its end they use stale refs, which is
# harmless, because a prefetch of any address cannot fail.
PREFETCH_AHEAD = 8
_QUEUE_SIZE = MAX_WAVEFRONT + WIDTH + PREFETCH_AHEAD
QUEUE_WORDS = 6 * _QUEUE_SIZE


class Queue(NamedTuple):
    """Members of the wavefront that wait for the same step, and the child ref that each is at."""

    members: Indices
    refs: Indices


class Queues(NamedTuple):
    """Their lengths are the caller's local variables, which stay in registers."""

    at_node: Queue
    at_leaf: Queue
    to_pop: Queue


@inlined
def make_queues(words: Indices) -> Queues:
    """Divide an array of `QUEUE_WORDS` among the queues."""
    return Queues(_queue_at(words, 0), _queue_at(words, 2), _queue_at(words, 4))


@inlined
def _queue_at(words: Indices, row: int) -> Queue:
    start = row * _QUEUE_SIZE
    middle = start + _QUEUE_SIZE
    return Queue(words[start:middle], words[middle : middle + _QUEUE_SIZE])


@inlined
def enqueue(queue: Queue, count: int, members: Lanes, refs: Lanes, chosen: Mask) -> int:
    store(queue.refs, count, compress(refs, chosen))
    return append(queue.members, count, members, chosen)


@inlined
def pop_all(
    states: Record, queues: Queues, at_node: int, at_leaf: int, count: int
) -> tuple[int, int, int]:
    """Run the pop queue, and return the new lengths. A member with an empty stack is finished."""
    members, refs = queues.to_pop
    for row in range(count):
        refs[row] = pop(states, members[row])
    return requeue(queues, queues.to_pop, count, POP_AGAIN, at_node, at_leaf, 0)


@inlined
def requeue(
    queues: Queues, source: Queue, count: int, pop_ref: int, at_node: int, at_leaf: int, to_pop: int
) -> tuple[int, int, int]:
    """Move members from `source` to the queues for their refs, eight at a time.

    One whose ref is `pop_ref` goes to the pop queue. `source` is itself one of the targets, and is
    refilled from its start, so the caller passes 0 as that target's length. No entry is written
    before it has been read. Return the new lengths of the three queues.
    """
    for first in range(0, count, WIDTH):
        members, refs = load(source.members, first), load(source.refs, first)
        queued = lane_numbers() < count - first
        popping = queued & (refs == pop_ref)
        descending = queued & (refs > 0) & ~popping
        at_node = enqueue(queues.at_node, at_node, members, refs, descending)
        at_leaf = enqueue(queues.at_leaf, at_leaf, members, refs, queued & (refs < 0))
        to_pop = append(queues.to_pop.members, to_pop, members, popping)
    return at_node, at_leaf, to_pop
