/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Using the library without GStreamer: resizes six pixels to two.
 *
 *     cc embed_library.c $(pkg-config --cflags --libs visionops) -o embed-library &&
 * ./embed-library
 */
#include <stdio.h>
#include <visionops/visionops.h>

int main(void)
{
    uint8_t big[6] = {0, 10, 20, 30, 40, 50}, small[2] = {0};
    const VopsImage src = {.data = big, .shape = {.type = VOPS_U8, .width = 6, .height = 1}};
    const VopsImage dst = {.data = small, .shape = {.type = VOPS_U8, .width = 2, .height = 1}};
    const VopsResizeParams params = {
        .src = src.shape, .dst = dst.shape, .method = VOPS_RESIZE_AREA};

    VopsContext *context = NULL;
    VopsResize *plan = NULL;
    VopsStatus status = vops_context_create(&context, &(VopsContextParams){0});
    if (status == VOPS_OK)
        status = vops_resize_create(&plan, context, &params);
    /* The plan is made once, and this call is repeated for each frame. */
    if (status == VOPS_OK)
        status = vops_resize_run(plan, &src, &dst);

    if (status == VOPS_OK)
        printf("%d %d\n", small[0], small[1]);
    else
        fprintf(stderr, "%s\n", vops_last_error());
    vops_resize_destroy(plan);
    vops_context_destroy(context);
    return status != VOPS_OK;
}
