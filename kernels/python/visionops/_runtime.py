# SPDX-License-Identifier: LGPL-2.1-or-later
"""Contexts and cached plans. The library wants one thread at a time in each, so each thread has
its own."""

import functools
import multiprocessing
import os
import threading
from collections.abc import Callable
from typing import Any, Literal

from visionops import _kernels
from visionops._arguments import number_of, whole_number
from visionops._views import HOST

Backend = Literal["cpu", "scalar"]

CUDA_BACKEND = 2
PLANS_KEPT = 32
MOST_THREADS = 1024

_backend = 0
_threads: int | None = None


def _thread_limit() -> int:
    if _threads is not None:
        return _threads
    # Worker processes, such as those of a DataLoader, keep the cores busy already.
    return 1 if multiprocessing.parent_process() else 0


class Context:
    """The library's context on one device, with the plans that were last used in it."""

    def __init__(self, device: int) -> None:
        backend = _backend if device == HOST else CUDA_BACKEND
        handle = _kernels.context_create(backend, _thread_limit(), max(device, 0))
        self.handle = handle
        self.threads = _threads

        @functools.lru_cache(maxsize=PLANS_KEPT)
        def cached(make: Callable[..., Any], *arguments: Any) -> Any:
            return make(handle, *arguments)

        self.cached = cached

    def follow_thread_limit(self) -> None:
        if self.threads != _threads:
            self.threads = _threads
            _kernels.context_set_threads(self.handle, _thread_limit())


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.contexts: dict[int, Context] = {}
        self.last: Context | None = None


_state = _ThreadState()


def context_on(device: int) -> Context:
    """The calling thread's context on a device."""
    state = _state
    context = state.contexts.get(device)
    if context is None:
        context = state.contexts[device] = Context(device)
    elif context.threads != _threads:
        context.follow_thread_limit()
    state.last = context
    return context


def _forget_host_context() -> None:
    """The child of a fork chooses its threads anew. It must not touch its parent's GPU."""
    _state.contexts.pop(HOST, None)


os.register_at_fork(after_in_child=_forget_host_context)


def set_num_threads(threads: int | None) -> None:
    """Limits the threads that one call may use. The number never changes a result.

    With 0, a call uses as many as pay off. `None` restores the default, which is 0 in the main
    process, and 1 in a worker process such as a DataLoader's.
    """
    global _threads
    _threads = None if threads is None else whole_number(threads, "threads", 0, MOST_THREADS)


def set_backend(backend: Backend) -> None:
    """Chooses the code for arrays on the CPU.

    `"cpu"` is the fastest that the CPU has. `"scalar"` is the plain code that defines the results.
    """
    global _backend, _state
    _backend = number_of(backend, Backend, "backend")
    _state = _ThreadState()


def clear_plans() -> None:
    """Frees the plans that this thread has kept. Its next calls plan anew."""
    for context in _state.contexts.values():
        context.cached.cache_clear()


def cpu_capability() -> str:
    """The best code that arrays on the CPU get: `"avx2"`, `"neon"` or `"scalar"`.

    `"avx2"` includes AVX-512 in places, if the CPU has it.
    """
    return _kernels.context_implementation(Context(HOST).handle)


def last_engine() -> str:
    """The name of the code that this thread's last function ran, such as `"resize/fixed-avx2"`.

    It is meant for logs, and may change between releases.
    """
    return _kernels.context_last_engine(_state.last.handle) if _state.last else "none"
