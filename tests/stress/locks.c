/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ThreadSanitizer cannot see GLib's locks, which are bare futexes. These stand before GLib's own
 * functions, also for GStreamer's calls, and tell it of each hand-over. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define GLIB(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static void (*lock)(GMutex *), (*unlock)(GMutex *), (*await)(GCond *, GMutex *);
static gboolean (*try_lock)(GMutex *), (*await_until)(GCond *, GMutex *, gint64);

/* The first call comes from a library's constructor, before there are threads. */
static void find_glib(void)
{
    if (lock)
        return;
    unlock = GLIB(g_mutex_unlock);
    try_lock = GLIB(g_mutex_trylock);
    await = GLIB(g_cond_wait);
    await_until = GLIB(g_cond_wait_until);
    lock = GLIB(g_mutex_lock);
}

void g_mutex_lock(GMutex *mutex)
{
    find_glib();
    lock(mutex);
    __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex)
{
    find_glib();
    const gboolean is_locked = try_lock(mutex);
    if (is_locked)
        __tsan_acquire(mutex);
    return is_locked;
}

void g_mutex_unlock(GMutex *mutex)
{
    find_glib();
    __tsan_release(mutex);
    unlock(mutex);
}

typedef struct Work {
    GFunc run;
    gpointer data;
} Work;

static void run_work(gpointer item, gpointer data)
{
    Work *work = data;
    __tsan_acquire(item);
    work->run(item, work->data);
}

/* A thread pool's queue is locked inside GLib, by calls that these functions cannot stand before.
 */
GThreadPool *g_thread_pool_new(GFunc run, gpointer data, gint threads, gboolean is_exclusive,
                               GError **error)
{
    return GLIB(g_thread_pool_new)(run_work, g_memdup2(&(Work){run, data}, sizeof(Work)), threads,
                                   is_exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer item, GError **error)
{
    __tsan_release(item);
    return GLIB(g_thread_pool_push)(pool, item, error);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    await(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    __tsan_release(mutex);
    const gboolean was_signalled = await_until(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return was_signalled;
}
