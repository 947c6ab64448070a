/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar definition of LBP rotation. */
#include "lbp/plan.h"

/* The size is a constant here, so that the walks round the rings become fixed offsets. */
VOPS_INLINE void do_window(const VopsLbpSpec *spec, int size, const VopsPlane *src,
                           const VopsPlane *dst, int column, int row, int channel)
{
    const VopsSampleType type = spec->src.type;
    uint32_t cells[VOPS_LBP_MAX_CELLS];
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++)
            cells[y * size + x] =
                vops_lbp_load_padded(src, type, spec->padding, column * spec->stride + x,
                                     row * spec->stride + y, channel);

    if (spec->output == VOPS_LBP_CODES) {
        vops_plane_row(dst, row)[column * dst->channels + channel] =
            spec->code[vops_lbp_pattern(type, size, cells)];
        return;
    }
    const uint8_t *turned = spec->turned[vops_lbp_steps(spec, type, size, cells)];
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++)
            vops_lbp_store(vops_plane_row(dst, row * size + y), type,
                           (column * size + x) * dst->channels + channel,
                           cells[turned[y * size + x]]);
}

static void windows(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                    int bottom, void *scratch)
{
    (void)scratch;
    const VopsLbpSpec *spec = &plan->spec;
    for (int row = top; row < bottom; row++) {
        for (int column = 0; column < spec->columns; column++) {
            for (int channel = 0; channel < src->channels; channel++) {
                if (spec->size == 3)
                    do_window(spec, 3, src, dst, column, row, channel);
                else if (spec->size == 5)
                    do_window(spec, 5, src, dst, column, row, channel);
                else
                    do_window(spec, 7, src, dst, column, row, channel);
            }
        }
    }
}

static void prepare(VopsLbp *plan)
{
    plan->dsp = (VopsLbpDsp){3, 0, windows, NULL};
}

const VopsLbpEngine vops_lbp_scalar = {{"lbp/scalar", 0}, prepare};
