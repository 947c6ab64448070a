/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the LBP kernels. */
#include "lbp/lbp_cuda.h"

#include "core/status.h"
#include "lbp/plan.h"

VopsStatus vops_lbp_init_cuda(VopsLbp *plan)
{
    const VopsLbpSpec *spec = &plan->spec;
    const char *type = vops_cuda_type_name(spec->src.type);
    if (spec->output == VOPS_LBP_CODES)
        VOPS_TRY(vops_cuda_kernel(plan->context, &plan->kernel, "lbp_codes_%s", type));
    else
        VOPS_TRY(vops_cuda_kernel(plan->context, &plan->kernel, "lbp_%d_%s", spec->size, type));
    return vops_cuda_store(plan->context, &plan->tables, spec, sizeof *spec);
}

VopsStatus vops_lbp_run_cuda(const VopsLbp *plan, const VopsImage *src, const VopsImage *dst)
{
    /* The rows and columns that are left over count as windows that are cut short. */
    const VopsShape *shape = &dst->shape;
    const int side = vops_lbp_output_side(&plan->spec);
    const VopsCudaLaunch launch = vops_cuda_cover(
        vops_div_up(shape->width, side) * vops_plane_channels(shape),
        vops_div_up(shape->height, side), vops_plane_count(shape), VOPS_LBP_THREADS);
    const VopsLbpArgs args = {*src, *dst, plan->spec, plan->tables.data};
    return vops_cuda_launch(plan->context, plan->kernel, &launch, &args);
}
