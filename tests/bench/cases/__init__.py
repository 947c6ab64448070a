# SPDX-License-Identifier: LGPL-2.1-or-later
"""One module for each operation, found by its file name. Each has `ROWS`, a list of `Row`."""
