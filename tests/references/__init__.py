# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plain definitions and made-up inputs, which the tests and the benchmarks share."""
