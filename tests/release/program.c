/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's program for version 0.1.0. It is compiled against that release's headers, calls each of
 * its functions, and must keep getting the same answers from today's library. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <visionops/visionops.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define SUCCEEDS(call) EXPECT((call) == VOPS_OK)
#define HOLDS(array, type, ...)                                                                    \
    EXPECT(!memcmp(array, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

static VopsContext *context;
static int failures;

static void expect(bool holds, const char *text, int line)
{
    if (holds)
        return;
    printf("# line %d: %s (the last error was: %s)\n", line, text, vops_last_error());
    failures++;
}

static VopsImage image_of(void *data, VopsSampleType type, int width, int height, int channels)
{
    return (VopsImage){data, {type, VOPS_INTERLEAVED, width, height, channels}};
}

static VopsImage gray(uint8_t *data, int width, int height)
{
    return image_of(data, VOPS_U8, width, height, 1);
}

static void test_context(void)
{
    VopsContext *scalar = NULL;
    SUCCEEDS(vops_context_create(&scalar, &(VopsContextParams){VOPS_BACKEND_SCALAR, .threads = 2}));
    vops_context_set_threads(scalar, 1);
    EXPECT(vops_context_implementation(scalar) == VOPS_IMPLEMENTATION_SCALAR);
    EXPECT(!strcmp(vops_implementation_name(VOPS_IMPLEMENTATION_NEON), "neon"));
    EXPECT(!vops_context_device_name(scalar));
    SUCCEEDS(vops_context_synchronize(scalar));

    /* These three are for CUDA, and refuse any other context. */
    const VopsImage host = gray((uint8_t[]){1}, 1, 1);
    EXPECT(vops_context_set_stream(scalar, NULL) == VOPS_ERROR_INVALID);
    EXPECT(vops_image_upload(scalar, &host, &host) == VOPS_ERROR_INVALID);
    EXPECT(vops_image_download(scalar, &host, &host) == VOPS_ERROR_INVALID);
    vops_context_destroy(scalar);
}

static void test_images(void)
{
    const VopsShape shape = {VOPS_U16, VOPS_PLANAR, 5, 4, .channels = 3, .batch = 2, .depth = 10};
    EXPECT(vops_sample_size(VOPS_F32) == 4);
    SUCCEEDS(vops_shape_check(&shape));
    EXPECT(vops_shape_bytes(&shape) == 240);
    EXPECT(vops_shape_check(&(VopsShape){.width = -1, .height = 1}) == VOPS_ERROR_INVALID);
    EXPECT(*vops_last_error() != '\0');

    VopsImage image = {0};
    SUCCEEDS(vops_image_alloc(context, &shape, &image));
    const VopsImage whole = vops_image_resolve(&image);
    EXPECT(whole.row_stride == 10 && whole.channel_stride == 40 && whole.item_stride == 120);
    const VopsImage part = vops_image_crop(&image, (VopsRect){1, 2, 3, 2});
    EXPECT(part.data == (char *)image.data + 22 && part.shape.width == 3 && part.row_stride == 10);
    vops_image_free(context, &image);
    EXPECT(!image.data);

    const VopsRect shared = vops_rect_intersect((VopsRect){0, 0, 4, 5}, (VopsRect){1, 2, 9, 9});
    HOLDS(&shared, int32_t, 1, 2, 3, 3);
}

static void test_matrices(void)
{
    const VopsMatrix identity = vops_matrix_identity();
    const VopsMatrix moved = vops_matrix_then(vops_matrix_scale(2, 4), vops_matrix_translate(1, 3));
    const VopsMatrix turned = vops_matrix_then(moved, vops_matrix_rotate(90));
    EXPECT(vops_matrix_is_identity(&identity) && !vops_matrix_is_identity(&turned));
    EXPECT(vops_matrix_is_affine(&turned));
    const VopsPoint there = vops_matrix_apply(&turned, (VopsPoint){1, 1});
    EXPECT(there.x == -7 && there.y == 3);

    VopsMatrix inverse;
    SUCCEEDS(vops_matrix_invert(&turned, &inverse));
    const VopsPoint back = vops_matrix_apply(&inverse, there);
    EXPECT(back.x == 1 && back.y == 1);
}

static void test_resize(void)
{
    float result[2] = {0};
    const VopsImage src = gray((uint8_t[]){0, 20, 30, 50}, 4, 1);
    const VopsImage dst = image_of(result, VOPS_F32, 2, 1, 1);
    const VopsResizeParams params = {src.shape, dst.shape, VOPS_RESIZE_AREA,
                                     .outputs = &(VopsResizeOutput){.gain = 2, .bias = 1}};
    VopsResize *plan = NULL;
    SUCCEEDS(vops_resize_create(&plan, context, &params));
    SUCCEEDS(vops_resize_run(plan, &src, &dst));
    EXPECT(fabsf(result[0] - 21) < 0.01f && fabsf(result[1] - 81) < 0.01f);
    vops_resize_destroy(plan);
}

static void test_warp(void)
{
    const VopsImage src = gray((uint8_t[]){1, 2, 3}, 3, 1), dst = gray((uint8_t[3]){0}, 3, 1);
    const VopsWarpParams params = {src.shape, dst.shape, VOPS_WARP_NEAREST, .fill = &(double){9}};
    const VopsMatrix right = vops_matrix_translate(1, 0);
    VopsWarp *plan = NULL;
    SUCCEEDS(vops_warp_create(&plan, context, &params));
    SUCCEEDS(vops_warp_run(plan, &right, &src, &dst));
    HOLDS(dst.data, uint8_t, 9, 1, 2);
    vops_warp_destroy(plan);
}

static void test_conv(void)
{
    const VopsConvKernel kernel = {(double[]){1, 2}, 2, 1};
    VopsRect extent = {0};
    SUCCEEDS(vops_conv_extent(&kernel, VOPS_CONV_VALID, 3, 1, &extent));
    EXPECT(extent.width == 2 && extent.height == 1);

    const VopsImage src = gray((uint8_t[]){1, 2, 4}, 3, 1), dst = gray((uint8_t[2]){0}, 2, 1);
    const VopsConvParams params = {.src = src.shape,
                                   .dst = dst.shape,
                                   .kernel = kernel,
                                   .flip = true,
                                   .mode = VOPS_CONV_VALID,
                                   .method = VOPS_CONV_DIRECT,
                                   .gain = &(double){10},
                                   .bias = 3};
    VopsConv *plan = NULL;
    SUCCEEDS(vops_conv_create(&plan, context, &params));
    EXPECT(vops_conv_method(plan) == VOPS_CONV_DIRECT);
    SUCCEEDS(vops_conv_run(plan, &src, &dst));
    HOLDS(dst.data, uint8_t, 43, 83);
    vops_conv_destroy(plan);
}

static void test_lbp(void)
{
    const VopsImage src = gray((uint8_t[]){0, 0, 0, 0, 5, 0, 0, 9, 9}, 3, 3);
    const VopsLbpParams params = {src.shape, .kernel_size = 3, .output = VOPS_LBP_CODES};
    VopsImage dst = {(uint8_t[1]){0}};
    SUCCEEDS(vops_lbp_output_shape(&params, &dst.shape));
    EXPECT(dst.shape.width == 1 && dst.shape.height == 1);

    VopsLbp *plan = NULL;
    SUCCEEDS(vops_lbp_create(&plan, context, &params));
    SUCCEEDS(vops_lbp_run(plan, &src, &dst));
    HOLDS(dst.data, uint8_t, 3);
    vops_lbp_destroy(plan);
}

static void test_roisum(void)
{
    const VopsImage src = gray((uint8_t[]){1, 3, 5, 7}, 2, 2);
    const VopsRect boxes[] = {{0, 0, 2, 2}, {1, 0, 5, 5}};
    double sums[2] = {0}, variances[2] = {0};
    VopsRoiSum *plan = NULL;
    SUCCEEDS(vops_roisum_create(&plan, context, &(VopsRoiSumParams){src.shape}));
    SUCCEEDS(vops_roisum_run(plan, &src, boxes, 2, sums, variances));
    HOLDS(sums, double, 16, 10);
    EXPECT(fabs(variances[0] - 5) < 5e-6 && fabs(variances[1] - 4) < 4e-6);
    vops_roisum_destroy(plan);
}

static void test_confmat(void)
{
    const VopsImage truth = gray((uint8_t[]){0, 0, 1, 1, 9}, 5, 1);
    const VopsImage pred = gray((uint8_t[]){0, 1, 1, 9, 0}, 5, 1);
    VopsConfmat *plan = NULL;
    SUCCEEDS(vops_confmat_create(&plan, context, &(VopsConfmatParams){2, true, 9}));
    SUCCEEDS(vops_confmat_add(plan, &truth, &pred));
    SUCCEEDS(vops_confmat_add(plan, &truth, &pred));

    const VopsConfmatCounts counts = vops_confmat_counts(plan);
    EXPECT(counts.classes == 2 && counts.total.ignored == 2 && counts.frame.ignored == 1);
    HOLDS(counts.matrix, uint64_t, 2, 2);
    HOLDS(counts.matrix + counts.stride, uint64_t, 0, 2);
    HOLDS(counts.missed, uint64_t, 0, 2);
    HOLDS(counts.total.truth, uint64_t, 4, 4);
    HOLDS(counts.frame.hits, uint64_t, 1, 1);
    HOLDS(counts.frame.pred, uint64_t, 1, 2);
    vops_confmat_reset(plan);
    EXPECT(vops_confmat_counts(plan).total.ignored == 0);
    vops_confmat_destroy(plan);
}

static void test_labels(void)
{
    const VopsImage logits = image_of((float[]){0, 1, 5, 2, 7, 3}, VOPS_F32, 2, 1, 3);
    const VopsImage ids = gray((uint8_t[2]){0}, 2, 1);
    VopsArgmax *plan = NULL;
    SUCCEEDS(vops_argmax_create(&plan, context, &(VopsArgmaxParams){logits.shape, ids.shape}));
    SUCCEEDS(vops_argmax_run(plan, &logits, &ids));
    HOLDS(ids.data, uint8_t, 2, 1);
    vops_argmax_destroy(plan);

    SUCCEEDS(vops_labels_map(context, (uint16_t[256]){0, 11, 22}, &ids, &ids));
    HOLDS(ids.data, uint8_t, 22, 11);

    const VopsImage bgr = image_of((uint8_t[]){6, 5, 4, 3, 2, 1}, VOPS_U8, 2, 1, 3);
    VopsPalette *palette = NULL;
    SUCCEEDS(vops_palette_create(&palette, (VopsLabelColor[]){{0x010203, 7}, {0x040506, 8}}, 2));
    SUCCEEDS(vops_palette_run(context, palette, (int[]){2, 1, 0}, &bgr, &ids));
    HOLDS(ids.data, uint8_t, 8, 7);
    vops_palette_destroy(palette);
}

static void test_moving_samples(void)
{
    const VopsImage first = image_of((uint16_t[2]){0}, VOPS_U16, 1, 1, 2);
    const VopsImage second = image_of((uint16_t[2]){0}, VOPS_U16, 1, 1, 2);
    SUCCEEDS(vops_fill(context, (double[]){0x123, 0x456}, &first));
    SUCCEEDS(vops_copy(context, &first, &second));
    SUCCEEDS(vops_shift(context, 4, &second, &second));
    SUCCEEDS(vops_swap_bytes(context, &second, &second));
    HOLDS(second.data, uint16_t, 0x3012, 0x6045);

    const VopsImage packed = image_of((uint8_t[]){1, 2, 3, 4}, VOPS_U8, 1, 1, 4);
    const VopsImage luma = gray((uint8_t[2]){0}, 2, 1);
    const VopsImage chroma = image_of((uint8_t[2]){0}, VOPS_U8, 1, 1, 2);
    SUCCEEDS(vops_split_422(context, VOPS_YUY2, &packed, &luma, &chroma));
    HOLDS(luma.data, uint8_t, 1, 3);
    SUCCEEDS(vops_merge_422(context, VOPS_UYVY, &luma, &chroma, &packed));
    HOLDS(packed.data, uint8_t, 2, 1, 4, 3);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {
        {"context", test_context},
        {"images", test_images},
        {"matrices", test_matrices},
        {"resize", test_resize},
        {"warp", test_warp},
        {"conv", test_conv},
        {"lbp", test_lbp},
        {"roisum", test_roisum},
        {"confmat", test_confmat},
        {"labels", test_labels},
        {"moving_samples", test_moving_samples},
    };
    const int count = sizeof tests / sizeof *tests;
    if (vops_context_create(&context, &(VopsContextParams){0}) != VOPS_OK)
        return 1;
    for (int i = 0; i < count; i++) {
        const int before = failures;
        tests[i].run();
        printf("%s %d %s\n", failures == before ? "ok" : "not ok", i + 1, tests[i].name);
        fflush(stdout);
    }
    printf("1..%d\n", count);
    vops_context_destroy(context);
    return failures > 0;
}
