/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in a file's header. GStreamer's macros for them make unaligned loads, which C forbids. */
#pragma once

#include <glib.h>

static inline guint16 vops_read_le16(const guint8 *bytes)
{
    return bytes[1] << 8 | bytes[0];
}

static inline guint32 vops_read_le32(const guint8 *bytes)
{
    return (guint32)vops_read_le16(bytes + 2) << 16 | vops_read_le16(bytes);
}

static inline guint32 vops_read_be32(const guint8 *bytes)
{
    return GUINT32_SWAP_LE_BE(vops_read_le32(bytes));
}

static inline void vops_write_le16(guint8 *bytes, guint16 value)
{
    bytes[0] = value;
    bytes[1] = value >> 8;
}

static inline void vops_write_le32(guint8 *bytes, guint32 value)
{
    vops_write_le16(bytes, value);
    vops_write_le16(bytes + 2, value >> 16);
}
