/* Reading a resolved image of ids in host memory, whichever of the two types it has. */
#pragma once

#include <glib.h>
#include <visionops/image.h>

static inline int vops_id_at(const VopsImage *ids, int x, int y)
{
    const guint8 *row = (const guint8 *)ids->data + y * ids->row_stride;
    return ids->shape.type == VOPS_U8 ? row[x] : ((const guint16 *)row)[x];
}
