/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Lives on the caller's stack, and stands in the pool's list while it wants helpers. */
typedef struct Request {
    void (*work)(void *arg, int worker);
    void *arg;
    int wanted, joined;
    atomic_int working;
    struct Request *next;
} Request;

typedef struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t requested, finished;
    Request *requests;
    int threads;
} Pool;

static Pool pool;

static void empty_pool(void)
{
    pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                  .requested = PTHREAD_COND_INITIALIZER,
                  .finished = PTHREAD_COND_INITIALIZER};
}

/* The child of a fork has none of the pool's threads, and one of them may have held the lock. It
 * starts again with an empty pool, which grows on first use. */
static void start_pool(void)
{
    empty_pool();
    pthread_atfork(NULL, NULL, empty_pool);
}

static void withdraw(const Request *request)
{
    for (Request **link = &pool.requests; *link; link = &(*link)->next) {
        if (*link == request) {
            *link = request->next;
            return;
        }
    }
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (true) {
        while (!pool.requests)
            pthread_cond_wait(&pool.requested, &pool.lock);
        Request *request = pool.requests;
        const int worker = ++request->joined;
        request->working++;
        if (request->joined == request->wanted)
            withdraw(request);
        pthread_mutex_unlock(&pool.lock);

        request->work(request->arg, worker);

        pthread_mutex_lock(&pool.lock);
        if (--request->working == 0)
            pthread_cond_broadcast(&pool.finished);
    }
    return unused;
}

/* A thread that cannot be started is no failure: the callers then do more themselves. */
static void grow(int threads)
{
    /* The application's signals must not be handled on threads that it does not know of. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    while (pool.threads < threads && pthread_create(&thread, NULL, serve, NULL) == 0) {
        pthread_setname_np(thread, "visionops");
        pthread_detach(thread);
        pool.threads++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void post(Request *request)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.threads < request->wanted)
        grow(request->wanted);
    request->next = pool.requests;
    pool.requests = request;
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < request->wanted; i++)
        pthread_cond_signal(&pool.requested);
}

static void finish(Request *request)
{
    /* The helpers are on their last piece, which often ends sooner than a sleep would. */
    enum {
        SPINS = 50000
    };
    for (int i = 0; i < SPINS && request->working > 0; i++)
        continue;

    pthread_mutex_lock(&pool.lock);
    withdraw(request);
    while (request->working > 0)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void vops_pool_run(int helpers, void (*work)(void *arg, int worker), void *arg)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_pool);
    Request request = {.work = work, .arg = arg, .wanted = helpers};
    post(&request);
    work(arg, 0);
    finish(&request);
}
