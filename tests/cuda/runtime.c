/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA contexts, streams, staging and failures. It runs on the emulation and on a GPU. */
#include "core/arith.h"
#include "cuda/device.h"
#include "emulated.h"
#include "support/compare.h"

enum {
    NON_BLOCKING = 1,
};

static const VopsContextParams on_cuda = {.backend = VOPS_BACKEND_CUDA};

static EmulationCounts counts_now(void)
{
    EmulationCounts counts;
    if (!emulated_counts(&counts))
        check_skip("it needs the emulation");
    return counts;
}

static Picture noise(VopsShape shape)
{
    const Picture picture = picture_new(shape);
    picture_fill(&picture, PATTERN_NOISE);
    return picture;
}

static void images_survive_a_round_trip_in_many_chunks(void)
{
    const VopsShape shapes[] = {
        {VOPS_U8, .width = 1, .height = 1},
        {VOPS_U16, VOPS_PLANAR, .width = 5, .height = 3, .channels = 7, .batch = 3},
        {VOPS_F32, .width = 1001, .height = 270, .channels = 3},
        {VOPS_F32, .width = 300, .height = 2, .channels = 1000},
    };
    VopsContext *context = runner_context(RUNNER_FAST);
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        Picture src = noise(shapes[i]), back = picture_new(shapes[i]);
        VopsImage device;
        CHECK_OK(vops_image_alloc(context, &shapes[i], &device));
        CHECK_OK(vops_image_upload(context, &src.image, &device));
        CHECK_OK(vops_image_download(context, &device, &back.image));
        picture_expect_same(&back, &src, 0);
        vops_image_free(context, &device);
        picture_free(&src);
        picture_free(&back);
    }
}

static void planes_with_gaps_take_few_copies(void)
{
    const struct {
        VopsShape shape;
        uint64_t copies;
    } cases[] = {
        {{VOPS_U8, .width = 3, .height = 1, .batch = 5000}, 1},
        {{VOPS_U16, VOPS_PLANAR, .width = 3, .height = 2, .channels = 300, .batch = 3}, 6},
        {{VOPS_F32, VOPS_PLANAR, .width = 3, .height = 40, .channels = 2, .batch = 3}, 6},
    };
    VopsContext *context = runner_context(RUNNER_FAST);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const VopsShape shape = cases[i].shape;
        VopsImage device = {.shape = shape, .row_stride = 16, .memory = VOPS_DEVICE};
        device.channel_stride = 16 * shape.height + 4;
        device.item_stride = device.channel_stride * vops_max(shape.channels, 1) + 4;
        VopsCudaBuffer buffer = {0};
        CHECK_OK(vops_cuda_reserve(context, &buffer, device.item_stride * shape.batch));
        device.data = buffer.data;

        Picture src = noise(shape), back = picture_new(shape);
        EmulationCounts before = {0}, after = {0};
        const bool is_counted = emulated_counts(&before);
        CHECK_OK(vops_image_upload(context, &src.image, &device));
        CHECK_OK(vops_image_download(context, &device, &back.image));
        emulated_counts(&after);
        picture_expect_same(&back, &src, 0);
        CHECK(!is_counted || after.uploads - before.uploads == cases[i].copies);
        CHECK(!is_counted || after.downloads - before.downloads == cases[i].copies);
        vops_cuda_free(context, &buffer);
        picture_free(&src);
        picture_free(&back);
    }
}

static void memory_on_the_wrong_side_is_refused(void)
{
    VopsContext *context = runner_context(RUNNER_FAST), *cpu = runner_context(RUNNER_SCALAR);
    uint8_t byte = 0;
    const VopsImage host = {&byte, {.width = 1, .height = 1}};
    VopsImage device;
    CHECK_OK(vops_image_alloc(context, &host.shape, &device));
    CHECK_FAILS(vops_image_upload(context, &device, &host), VOPS_ERROR_INVALID, "host memory");
    CHECK_FAILS(vops_copy(context, &host, &device), VOPS_ERROR_INVALID, "device memory");
    CHECK_FAILS(vops_copy(cpu, &device, &host), VOPS_ERROR_INVALID, "host memory");
    CHECK_FAILS(vops_image_upload(cpu, &host, &device), VOPS_ERROR_INVALID, "need a CUDA context");
    CHECK_FAILS(vops_context_set_stream(cpu, NULL), VOPS_ERROR_INVALID, "only a CUDA context");
    vops_image_free(context, &device);
}

static void a_missing_device_or_too_much_memory_names_the_reason(void)
{
    VopsContext *context;
    CHECK_FAILS(
        vops_context_create(&context, &(VopsContextParams){VOPS_BACKEND_CUDA, .cuda_device = 999}),
        VOPS_ERROR_DEVICE, "device 999: cuDeviceGet failed: invalid device ordinal");
    CHECK(context == NULL);
    VopsImage image;
    const VopsShape huge = {VOPS_F32, .width = 16384, .height = 16384, .channels = 4096};
    CHECK_FAILS(vops_image_alloc(runner_context(RUNNER_FAST), &huge, &image), VOPS_ERROR_DEVICE,
                "CUDA_ERROR_OUT_OF_MEMORY");
}

/* The streams do not wait for each other, nor for the default one. */
static void the_callers_context_and_streams_are_used_in_order(void)
{
    VopsCuResult (*create_stream)(VopsCuStream *, unsigned) = driver_symbol("cuStreamCreate");
    VopsCuResult (*destroy_stream)(VopsCuStream) = driver_symbol("cuStreamDestroy_v2");
    const VopsCuda *owner = runner_context(RUNNER_FAST)->cuda;
    VopsCuStream streams[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(vops_cuda_enter(owner));
        CHECK_OK(
            vops_cuda_leave(owner, "cuStreamCreate", create_stream(&streams[i], NON_BLOCKING)));
    }
    const VopsContextParams params = {VOPS_BACKEND_CUDA, .cuda_context = owner->handle,
                                      .cuda_stream = streams[0]};
    VopsContext *context;
    CHECK_OK(vops_context_create(&context, &params));
    uint8_t byte = 0;
    const VopsImage host = {&byte, {.width = 1, .height = 1}};
    VopsImage device;
    CHECK_OK(vops_image_alloc(context, &host.shape, &device));
    CHECK_OK(vops_fill(context, (double[]){42}, &device));
    CHECK_OK(vops_context_set_stream(context, streams[1]));
    CHECK_OK(vops_image_download(context, &device, &host));
    CHECK(byte == 42);
    vops_image_free(context, &device);
    vops_context_destroy(context);

    int id;
    CHECK_THAT(owner->driver->cuCtxGetDevice(&id) != 0, "a context was left current");
    CHECK(destroy_stream(streams[0]) == 0 && destroy_stream(streams[1]) == 0);
}

static void more_planes_than_a_grid_has_go_in_one_launch(void)
{
    const VopsShape shape = {.layout = VOPS_PLANAR, 1, 1, .channels = 4096, .batch = 17};
    VopsContext *context = runner_context(RUNNER_FAST);
    Picture src = noise(shape), back = picture_new(shape);
    VopsImage from, to;
    CHECK_OK(vops_image_alloc(context, &shape, &from));
    CHECK_OK(vops_image_alloc(context, &shape, &to));
    CHECK_OK(vops_image_upload(context, &src.image, &from));
    CHECK_OK(vops_copy(context, &from, &to));
    CHECK_OK(vops_image_download(context, &to, &back.image));
    picture_expect_same(&back, &src, 0);
    vops_image_free(context, &from);
    vops_image_free(context, &to);
    picture_free(&src);
    picture_free(&back);
}

/* From a new context to its end, with a number of frames between. */
static VopsStatus whole_job(int frames)
{
    uint8_t pixels[9] = {0};
    const VopsImage host = {pixels, {.width = 3, .height = 3}};
    VopsContext *context;
    VopsLbp *plan = NULL;
    VopsImage src = {0}, dst = {0};
    VopsStatus status = vops_context_create(&context, &on_cuda);
    status = status ?: vops_lbp_create(&plan, context, &(VopsLbpParams){.src = host.shape});
    status = status ?: vops_image_alloc(context, &host.shape, &src);
    status = status ?: vops_image_alloc(context, &host.shape, &dst);
    for (int frame = 0; frame < frames; frame++) {
        status = status ?: vops_image_upload(context, &host, &src);
        status = status ?: vops_lbp_run(plan, &src, &dst);
        status = status ?: vops_image_download(context, &dst, &host);
    }
    status = status ?: vops_context_synchronize(context);
    vops_image_free(context, &src);
    vops_image_free(context, &dst);
    vops_lbp_destroy(plan);
    vops_context_destroy(context);
    return status;
}

static void later_frames_allocate_nothing(void)
{
    const EmulationCounts start = counts_now();
    CHECK_OK(whole_job(1));
    const EmulationCounts one = counts_now();
    CHECK_OK(whole_job(5));
    const EmulationCounts five = counts_now();
    CHECK(five.allocations - one.allocations == one.allocations - start.allocations);
    CHECK(five.launches - one.launches == 5 && five.downloads - one.downloads == 5);
}

/* Nothing runs until the download, so each plan's tables must outlast the plan. */
static void short_lived_resize_plans_allocate_nothing_and_never_wait(void)
{
    enum {
        CROPS = 12,
        SIDE = 8
    };
    Picture src = noise((VopsShape){.width = 40, .height = 40});
    const VopsShape strip = {.width = CROPS * SIDE, .height = SIDE};
    Picture want = picture_new(strip), got = picture_new(strip);
    VopsContext *context;
    CHECK_OK(vops_context_create(&context, &on_cuda));
    VopsImage from, to;
    CHECK_OK(vops_image_alloc(context, &src.image.shape, &from));
    CHECK_OK(vops_image_alloc(context, &strip, &to));
    CHECK_OK(vops_image_upload(context, &src.image, &from));
    EmulationCounts before = {0};
    for (int i = 0; i < 2 * CROPS; i++) {
        const bool on_device = i >= CROPS;
        const VopsImage crop = vops_image_crop(on_device ? &from : &src.image,
                                               (VopsRect){0, 0, 10 + i % CROPS, 40 - i % CROPS});
        const VopsImage place = vops_image_crop(on_device ? &to : &want.image,
                                                (VopsRect){i % CROPS * SIDE, 0, SIDE, SIDE});
        VopsResize *plan;
        CHECK_OK(vops_resize_create(&plan, on_device ? context : runner_context(RUNNER_SCALAR),
                                    &(VopsResizeParams){.src = crop.shape, .dst = place.shape}));
        CHECK_OK(vops_resize_run(plan, &crop, &place));
        vops_resize_destroy(plan);
        if (i == CROPS)
            emulated_counts(&before);
    }
    EmulationCounts after = {0};
    emulated_counts(&after);
    CHECK(after.allocations == before.allocations && after.event_waits == before.event_waits &&
          after.synchronizations == before.synchronizations);
    CHECK_OK(vops_image_download(context, &to, &got.image));
    picture_expect_same(&got, &want, 1);
    vops_image_free(context, &from);
    vops_image_free(context, &to);
    vops_context_destroy(context);
    picture_free(&src);
    picture_free(&want);
    picture_free(&got);
}

/* The emulation puts work off, so a use that does not follow the last one reads the wrong byte. */
static void contexts_on_three_streams_take_turns_with_a_buffer(void)
{
    VopsContext *contexts[3];
    for (int i = 0; i < 3; i++) {
        CHECK_OK(vops_context_create(&contexts[i], &on_cuda));
        CHECK_OK(vops_context_use_own_stream(contexts[i]));
    }
    VopsDeviceBuffer *shared;
    CHECK_OK(vops_device_buffer_create(&shared, contexts[0], 1));
    CHECK_OK(vops_device_buffer_write(shared, contexts[0], (uint8_t[]){42}, VOPS_HOST));
    VopsImage view = {.shape = {.width = 1, .height = 1}, .memory = VOPS_DEVICE}, copies[3];
    for (int i = 1; i < 3; i++) {
        CHECK_OK(vops_image_alloc(contexts[i], &view.shape, &copies[i]));
        CHECK_OK(vops_device_buffer_acquire(shared, contexts[i], &view.data));
        CHECK_OK(vops_copy(contexts[i], &view, &copies[i]));
    }
    for (int i = 1; i < 3; i++)
        CHECK_OK(vops_device_buffer_release(shared, contexts[i]));
    uint8_t byte = 7;
    CHECK_OK(vops_device_buffer_write(shared, contexts[0], &byte, VOPS_HOST));
    CHECK_OK(vops_device_buffer_read(shared, contexts[0], &byte));
    CHECK(byte == 7);
    CHECK_OK(vops_device_buffer_write(shared, contexts[1], copies[1].data, VOPS_DEVICE));
    CHECK_OK(vops_device_buffer_read(shared, contexts[0], &byte));
    CHECK(byte == 42);
    for (int i = 1; i < 3; i++) {
        byte = 0;
        CHECK_OK(vops_image_download(contexts[i], &copies[i], &(VopsImage){&byte, view.shape}));
        CHECK(byte == 42);
        vops_image_free(contexts[i], &copies[i]);
    }
    CHECK_FAILS(vops_device_buffer_read(shared, runner_context(RUNNER_SCALAR), &byte),
                VOPS_ERROR_INVALID, "another CUDA context");
    vops_device_buffer_destroy(shared);
    for (int i = 0; i < 3; i++)
        vops_context_destroy(contexts[i]);
}

static void every_failure_is_reported_and_leaks_nothing(void)
{
    static const char *const functions[] = {
        "cuInit",
        "cuDevicePrimaryCtxRetain",
        "cuEventCreate",
        "cuModuleLoadData",
        "cuMemAlloc_v2",
        "cuModuleGetFunction",
        "cuFuncSetAttribute",
        "cuMemAllocHost_v2",
        "cuEventRecord",
        "cuMemcpy2DAsync_v2",
        "cuLaunchKernel",
        "cuEventSynchronize",
        "cuStreamSynchronize",
    };
    const uint64_t live = counts_now().live_objects;
    for (int i = 0; i < COUNT_OF(functions); i++) {
        VopsStatus status = VOPS_ERROR_DEVICE;
        for (int passes = 0; status != VOPS_OK; passes++) {
            check_case("%s fails after %d calls", functions[i], passes);
            emulated_fail(functions[i], passes, CUDA_LAUNCH_FAILED);
            status = whole_job(1);
            emulated_fail(NULL, 0, 0);
            if (passes == 0 || status != VOPS_OK)
                CHECK_FAILS(status, VOPS_ERROR_DEVICE, "unspecified launch failure");
            CHECK(counts_now().live_objects == live);
        }
    }
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(images_survive_a_round_trip_in_many_chunks),
        CHECK_TEST(planes_with_gaps_take_few_copies),
        CHECK_TEST(memory_on_the_wrong_side_is_refused),
        CHECK_TEST(a_missing_device_or_too_much_memory_names_the_reason),
        CHECK_TEST(the_callers_context_and_streams_are_used_in_order),
        CHECK_TEST(more_planes_than_a_grid_has_go_in_one_launch),
        CHECK_TEST(later_frames_allocate_nothing),
        CHECK_TEST(short_lived_resize_plans_allocate_nothing_and_never_wait),
        CHECK_TEST(contexts_on_three_streams_take_turns_with_a_buffer),
        CHECK_TEST(every_failure_is_reported_and_leaks_nothing),
    };
    return check_main(argc, argv, tests, COUNT_OF(tests));
}
