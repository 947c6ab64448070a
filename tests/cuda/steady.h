/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the frames of a running pipeline cost, as the emulated driver counts it. */
#pragma once

#include "emulated.h"
#include "support/stream.h"

enum {
    WARM_UP_FRAMES = 3,
    STEADY_FRAMES = 4,
};

/* Pushes a frame of noise, and takes all that it gives. */
static inline void pass_frame(GstHarness *stream, int outputs)
{
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    for (int i = 1; i < outputs; i++)
        gst_buffer_unref(gst_harness_pull(stream));
}

/* The costs of STEADY_FRAMES frames, after so many others. Frees the stream. */
static inline EmulationCounts costs_after(GstHarness *stream, int outputs, int warm_up_frames)
{
    EmulationCounts before, after;
    for (int frame = 0; frame < warm_up_frames + STEADY_FRAMES; frame++) {
        if (frame == warm_up_frames)
            fail_unless(emulated_counts(&before));
        pass_frame(stream, outputs);
    }
    emulated_counts(&after);
    stream_expect_quiet(stream);
    stream_free(stream);
    return (EmulationCounts){
        .uploads = after.uploads - before.uploads,
        .downloads = after.downloads - before.downloads,
        .device_copies = after.device_copies - before.device_copies,
        .downloaded_bytes = after.downloaded_bytes - before.downloaded_bytes,
        .launches = after.launches - before.launches,
        .allocations = after.allocations - before.allocations,
        .synchronizations = after.synchronizations - before.synchronizations,
        .event_waits = after.event_waits - before.event_waits,
    };
}

static inline EmulationCounts steady_costs(GstHarness *stream, int outputs)
{
    return costs_after(stream, outputs, WARM_UP_FRAMES);
}

#define EXPECT_EACH_FRAME(cost, count) fail_unless_equals_int(cost, (count)*STEADY_FRAMES)

/* cudaupload waits for its own copy. In GStreamer 1.22 CUDA memory has no stream, so each element
 * that reads it waits too. */
#define UPLOAD_WAITS(readers) (1 + (GST_CHECK_VERSION(1, 24, 0) ? 0 : (readers)))

#define FLOATS "capsfilter caps=\"other/tensors,types=float32\""

/* Both branches make 16x12 labels of three classes. The model goes in place of %s. */
#define TO_TENSOR "regionresize width=8 height=6 ! " FLOATS
#define SCORING                                                                                    \
    "tee name=t ! " TO_TENSOR " ! %s ! labeldec width=16 height=12 ! m.pred "                      \
    "t. ! " TO_TENSOR " ! labeldec width=16 height=12 ! m.truth "                                  \
    "segconfmat name=m pairing=order post-messages=false"

/* A tee passes no pool upstream, and so no stream. Both of its readers wait, as well as cudaupload.
 */
#define SCORING_WAITS 3
