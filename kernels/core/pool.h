/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The process's one pool of threads. */
#pragma once

/* Calls work(arg, 0) on this thread, and work(arg, 1) up to work(arg, helpers) on as many of the
 * pool's threads as come free before that first call ends. Returns when all calls have ended.
 * No helper may come at all, so the calls must share the work among themselves. */
void vops_pool_run(int helpers, void (*work)(void *arg, int worker), void *arg);
