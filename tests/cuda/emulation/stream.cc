/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulated driver's streams and events. Work runs as late as CUDA's rules allow. */
#include <chrono>
#include <map>

#include "state.h"

namespace emulation
{
namespace
{

struct Queue;

/* Reached when so much of a queue's work is done. */
struct Mark {
    std::shared_ptr<Queue> queue;
    uint64_t position;
};

struct Work {
    std::vector<Mark> after;
    std::function<void()> run;
};

struct Queue {
    VopsCuContext context;
    bool blocking; /* keeps in step with the default stream */
    std::deque<Work> waiting;
    uint64_t done;
};

/* A real queue is finite too. */
constexpr size_t MAX_WAITING = 1024;

/* A default stream stands under its context's address. */
std::map<const void *, std::shared_ptr<Queue>> queues;

std::shared_ptr<Queue> &queue_of(VopsCuStream stream)
{
    auto &queue = queues[stream ? static_cast<void *>(stream) : current_context()];
    if (!queue)
        queue.reset(new Queue{current_context(), true, {}, 0});
    return queue;
}

Mark end_of(const std::shared_ptr<Queue> &queue)
{
    return {queue, queue->done + queue->waiting.size()};
}

void reach(const Mark &mark)
{
    while (mark.queue && mark.queue->done < mark.position) {
        const Work work = std::move(mark.queue->waiting.front());
        mark.queue->waiting.pop_front();
        for (const Mark &before : work.after)
            reach(before);
        if (work.run)
            work.run();
        mark.queue->done++;
    }
}

Mark append(VopsCuStream stream, Work work)
{
    const auto queue = queue_of(stream), standard = queue_of(nullptr);
    for (const auto &[key, other] : queues)
        if (other != queue && other->context == queue->context && !other->waiting.empty() &&
            queue->blocking && other->blocking && (queue == standard || other == standard))
            work.after.push_back(end_of(other));
    if (queue->waiting.size() == MAX_WAITING)
        reach(end_of(queue));
    queue->waiting.push_back(std::move(work));
    return end_of(queue);
}

} // namespace

bool is_current_stream(VopsCuStream stream)
{
    const auto found = queues.find(stream);
    return !stream || (found != queues.end() && found->second->context == current_context());
}

void enqueue(VopsCuStream stream, std::function<void()> work)
{
    append(stream, {{}, std::move(work)});
}

void finish_stream(VopsCuStream stream)
{
    reach(append(stream, {}));
}

void finish_all_streams()
{
    for (const auto &[key, queue] : queues)
        reach(end_of(queue));
}

} // namespace emulation

using namespace emulation;

struct CUstream_st {
};

struct CUevent_st {
    VopsCuContext context;
    Mark mark;
    std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

DRIVER_API cuStreamCreate(VopsCuStream *stream, unsigned non_blocking)
{
    ENTER_CONTEXT();
    queues[ *stream = new CUstream_st].reset(new Queue{current_context(), !non_blocking, {}, 0});
    counts.live_objects++;
    return SUCCESS;
}

DRIVER_API cuStreamDestroy_v2(VopsCuStream stream)
{
    ENTER();
    REQUIRE(stream && queues.count(stream), INVALID_HANDLE, "there is no such stream");
    reach(end_of(queues[stream]));
    queues.erase(stream);
    delete stream;
    counts.live_objects--;
    return SUCCESS;
}

DRIVER_API cuStreamDestroy(VopsCuStream stream)
{
    return cuStreamDestroy_v2(stream);
}

DRIVER_API cuStreamSynchronize(VopsCuStream stream)
{
    ENTER_CONTEXT();
    REQUIRE(is_current_stream(stream), INVALID_HANDLE, "the context has no such stream");
    counts.synchronizations++;
    finish_stream(stream);
    return SUCCESS;
}

DRIVER_API cuStreamWaitEvent(VopsCuStream stream, VopsCuEvent event, unsigned)
{
    ENTER_CONTEXT();
    REQUIRE(is_current_stream(stream), INVALID_HANDLE, "the context has no such stream");
    append(stream, {{event->mark}, nullptr});
    return SUCCESS;
}

DRIVER_API cuEventCreate(VopsCuEvent *event, unsigned)
{
    ENTER_CONTEXT();
    *event = new CUevent_st{current_context(), {}, {}};
    counts.live_objects++;
    return SUCCESS;
}

DRIVER_API cuEventDestroy_v2(VopsCuEvent event)
{
    ENTER();
    delete event;
    counts.live_objects--;
    return SUCCESS;
}

DRIVER_API cuEventRecord(VopsCuEvent event, VopsCuStream stream)
{
    ENTER_CONTEXT();
    REQUIRE(is_current_stream(stream) && event->context == current_context(), INVALID_HANDLE,
            "the event and the stream are not of one context");
    const auto time = event->time = std::make_shared<std::chrono::steady_clock::time_point>();
    event->mark = append(stream, {{}, [time] { *time = std::chrono::steady_clock::now(); }});
    return SUCCESS;
}

DRIVER_API cuEventSynchronize(VopsCuEvent event)
{
    ENTER();
    counts.event_waits++;
    reach(event->mark);
    return SUCCESS;
}

DRIVER_API cuEventElapsedTime(float *milliseconds, VopsCuEvent start, VopsCuEvent end)
{
    ENTER();
    REQUIRE(start->time && end->time, INVALID_HANDLE, "an event was never recorded");
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return SUCCESS;
}
