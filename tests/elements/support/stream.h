/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the element tests share: a harness with a bus, frames by value, and whole launch lines. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>

/* A launch fragment between the test's two pads, playing, with a bus of its own. caps may be NULL.
 */
GstHarness *stream_new(const char *launch, const char *caps_format, ...) G_GNUC_PRINTF(2, 3);
void stream_free(GstHarness *stream);

/* The caps of a picture, for stream_new and stream_set_caps: format, width, height. */
#define VIDEO "video/x-raw,format=%s,width=%d,height=%d,framerate=25/1"
/* Likewise of a tensor: type, dimensions. */
#define TENSOR                                                                                     \
    "other/tensors,format=static,num_tensors=1,types=%s,dimensions=(string)%s,framerate=25/1"

void stream_set_caps(GstHarness *stream, const char *caps_format, ...) G_GNUC_PRINTF(2, 3);

/* Sets a property, written as in a launch line, on the first element from that factory. */
void stream_set(GstHarness *stream, const char *factory, const char *property, const char *value);

/* A frame in the input's caps. Video must be grey; the values go row by row. NULL gives noise, in
 * any format. */
GstBuffer *stream_frame(GstHarness *stream, const double *values);

/* Pushes the frame, and gives the one that comes out. */
GstBuffer *stream_process(GstHarness *stream, GstBuffer *frame);

/* Checks the size and values of a grey frame or a tensor in the output's caps, and frees it. */
void stream_expect(GstHarness *stream, GstBuffer *frame, const double *values, int count,
                   double tolerance);
#define VALUES(...) ((const double[]){__VA_ARGS__})
#define COUNTED(...) VALUES(__VA_ARGS__), (int)G_N_ELEMENTS(VALUES(__VA_ARGS__))

/* One frame in and one out. Frees the stream. */
void stream_expect_once(GstHarness *stream, const double *input, const double *values, int count,
                        double tolerance);

/* The stream must refuse a frame, with an error that holds the words. Frees the stream. */
void stream_expect_refusal(GstHarness *stream, GstBuffer *frame, const char *words);

void stream_expect_size(GstHarness *stream, int width, int height);

/* The next message of that type must be waiting, and must hold the words. */
void stream_expect_message(GstHarness *stream, GstMessageType type, const char *words);
void stream_expect_quiet(GstHarness *stream); /* no error or warning is waiting */

/* The same for an error or a warning in hand, which may be NULL. */
void message_expect_words(GstMessage *message, const char *words);

/* The structure of the next element message, or NULL if none is waiting. */
GstStructure *stream_pop_results(GstHarness *stream);

/* Each runs a whole pipeline to its end. */
void launch_expect_success(const char *format, ...) G_GNUC_PRINTF(1, 2);
void launch_expect_error(const char *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
void launch_expect_warning(const char *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, for elements between a small test source and a sink. */
void filter_expect_error(const char *words, const char *elements);

/* A path in a folder that is removed when the program ends. contents may be NULL. Not to be freed.
 */
const char *scratch_file(const char *name, const char *contents);
char *read_text(const char *path);

/* The main function of a test program. Its tests are added to the given case. */
int stream_main(int argc, char **argv, const char *name, void (*add_tests)(TCase *tests));
