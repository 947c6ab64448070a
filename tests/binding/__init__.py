# SPDX-License-Identifier: LGPL-2.1-or-later
"""libvisionops through ctypes, for the conformance tests and the benchmark.

`core` has what all operations share; each operation has a module of its own.
"""
