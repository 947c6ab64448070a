# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a module in cases/ describes, and how it is checked and timed."""

import math
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

SECONDS_PER_CASE = 0.6
FEWEST_ROUNDS, MOST_ROUNDS = 5, 1000
# A sample repeats a short call until the clock's own cost no longer shows.
SHORTEST_SAMPLE = 0.5e-3
# A longer call refills the caches itself, so a warm-up before it would change nothing.
LONGEST_WARM_UP = 10e-3
# After so many rounds, a peer that is so many times slower than the fastest is timed no further.
HOPELESS = {1: 4.0, 3: 2.0}


def as_arrays(output):
    """An array, or a list of them, such as the planes of a frame."""
    return [np.asarray(part) for part in output] if isinstance(output, list) else np.asarray(output)


@dataclass
class Peer:
    """A peer that needs more said of it than its callable."""

    run: Callable
    # Brings what `run` returns into our layout for the check. It is not timed.
    convert: Callable = as_arrays
    # In place of the case's own.
    tolerance: float | None = None
    check: Callable | None = None
    # time.process_time suits a peer that works on a thread of its own.
    clock: Callable = time.thread_time


@dataclass
class Case:
    """Each callable takes no argument, does the work once and returns its output."""

    ours: Callable
    peers: dict[str, Callable | Peer]
    floor: Callable
    # The largest difference allowed between our output and a peer's...
    tolerance: float = 0
    # ...or a function of the two that raises AssertionError if they disagree.
    check: Callable | None = None
    # For work in a child process, and for a case whose one round takes many seconds.
    clock: Callable = time.thread_time
    fewest_rounds: int = FEWEST_ROUNDS


@dataclass
class Row:
    """Cases with one target: the geometric mean of the fastest peer's time over ours."""

    name: str
    target: float
    # A case is made only when it is run, so that a filtered run stays short.
    cases: dict[str, Callable[[], Case]]
    # The README has room only for the everyday jobs.
    in_readme: bool = True


@dataclass
class Timing:
    """Seconds for one call."""

    case: str
    ours: float
    peers: dict[str, float]
    floor: float

    @property
    def fastest_peer(self):
        return min(self.peers, key=self.peers.get)

    @property
    def ratio(self):
        return self.peers[self.fastest_peer] / self.ours


@dataclass
class RowResult:
    name: str
    target: float
    in_readme: bool
    timings: list[Timing] = field(default_factory=list)

    @property
    def ratio(self):
        return statistics.geometric_mean(timing.ratio for timing in self.timings)

    @property
    def met(self):
        return self.ratio >= self.target and all(t.ratio >= 1 for t in self.timings)


@dataclass
class Comparison:
    """Two measurements, in seconds or bytes, whose ratio has a limit on one side."""

    name: str
    measured: float
    against: float
    at_least: float = 0
    at_most: float = math.inf
    in_bytes: bool = False

    @property
    def ratio(self):
        return self.measured / self.against

    @property
    def met(self):
        return self.at_least <= self.ratio <= self.at_most


class Stopwatch:
    """The best time that one callable has shown."""

    def __init__(self, run, clock=time.thread_time):
        self.run, self.clock = run, clock
        self.best = math.inf
        self.calls = 1

    def sample(self):
        run = self.run
        if self.best < LONGEST_WARM_UP:
            run()
        start = self.clock()
        for _ in range(self.calls):
            run()
        self.best = min(self.best, max(self.clock() - start, 1e-9) / self.calls)
        self.calls = min(math.ceil(SHORTEST_SAMPLE / self.best), 1000)


def race(watches, seconds=SECONDS_PER_CASE, rivals=(), fewest_rounds=FEWEST_ROUNDS):
    """Samples the watches in turn, so that a slow spell of the machine falls on all alike.

    The last cache takes several calls to fill with large frames, so a watch gains from following
    one that reads the same source. Each round therefore has a new order.
    """
    watches, order = list(watches), random.Random(0)
    deadline = time.monotonic() + seconds
    for done in range(1, MOST_ROUNDS + 1):
        for watch in order.sample(watches, len(watches)):
            watch.sample()
        if done >= fewest_rounds and time.monotonic() > deadline:
            break
        if done in HOPELESS and rivals:
            limit = HOPELESS[done] * min(rival.best for rival in rivals)
            watches = [w for w in watches if w not in rivals or w.best <= limit]


def best_times(runs, seconds=SECONDS_PER_CASE, clock=time.thread_time):
    """The best seconds for one call of each callable, from interleaved rounds."""
    watches = [Stopwatch(run, clock) for run in runs]
    race(watches, seconds)
    return [watch.best for watch in watches]


def expect_close(ours, theirs, tolerance):
    assert ours.shape == theirs.shape, f"our shape is {ours.shape}, and theirs {theirs.shape}"
    worst = np.abs(ours.astype(np.float64) - theirs).max()
    assert worst <= tolerance, f"they differ by {worst:g}, where {tolerance:g} is allowed"


def check_outputs(case, name, peer):
    ours, theirs = case.ours(), peer.convert(peer.run())
    try:
        if check := peer.check or (case.check if peer.tolerance is None else None):
            check(ours, theirs)
        else:
            tolerance = case.tolerance if peer.tolerance is None else peer.tolerance
            expect_close(np.asarray(ours), theirs, tolerance)
    except AssertionError as error:
        raise AssertionError(f"{name} does not compute what we do: {error}") from error


def measure(name, case, seconds=SECONDS_PER_CASE):
    rivals = {}
    for peer_name, given in case.peers.items():
        peer = given if isinstance(given, Peer) else Peer(given)
        check_outputs(case, peer_name, peer)
        rivals[peer_name] = Stopwatch(peer.run, peer.clock)
    ours, floor = Stopwatch(case.ours, case.clock), Stopwatch(case.floor)
    watches = [ours, *rivals.values(), floor]
    race(watches, seconds, list(rivals.values()), case.fewest_rounds)
    peers = {name: watch.best for name, watch in rivals.items()}
    return Timing(name, ours.best, peers, floor.best)
