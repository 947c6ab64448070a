/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks and the choice of an engine, which argmax.c and lookup.c share. */
#include "core/status.h"
#include "labels/rows.h"

/* clang-format off */
const VopsEngine *const vops_labels_engines[] = {
#if VOPS_ARCH_X86
    &vops_labels_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_labels_neon.base,
#endif
    &vops_labels_scalar.base,
    NULL,
};
/* clang-format on */

VopsStatus vops_labels_choose_engine(VopsContext *context, const VopsLabelsEngine **engine)
{
    if (context->memory != VOPS_HOST)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "colours become ids on the CPU only");
    *engine = (const VopsLabelsEngine *)vops_engine_choose(context, vops_labels_engines, NULL);
    vops_engine_note(context, &(*engine)->base);
    return VOPS_OK;
}

VopsStatus vops_labels_accept_shape(const VopsShape *given, const char *role, VopsShape *resolved)
{
    VOPS_TRY(vops_shape_accept(given, role, resolved));
    if (resolved->type == VOPS_F32 || resolved->channels != 1 || resolved->batch != 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s must be one plane of uint8 or uint16", role);
    return VOPS_OK;
}
