/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The packed form of details.h. It never leaves the process, so it is not checked when it is read.
 *
 * A whole number takes seven bits of each byte, the lowest first. A real number is a whole number
 * of units, hundredths or millionths where that is exact, and the two lowest bits say which. */
#include "model/details.h"

enum {
    BYTE_BITS = 7,
    BYTE_MORE = 1 << BYTE_BITS,
    UNIT_BITS = 2,
    UNIT_DOUBLE = 3, /* the eight bytes of the double follow */
};

static const double units_per_one[UNIT_DOUBLE] = {1, 1e2, 1e6};

static void put_whole(GString *out, guint64 value)
{
    for (; value >= BYTE_MORE; value >>= BYTE_BITS)
        g_string_append_c(out, (char)(value % BYTE_MORE + BYTE_MORE));
    g_string_append_c(out, (char)value);
}

static guint64 take_whole(const guint8 **in)
{
    guint64 value = 0;
    for (int shift = 0;; shift += BYTE_BITS) {
        const guint8 byte = *(*in)++;
        value |= (guint64)(byte % BYTE_MORE) << shift;
        if (byte < BYTE_MORE)
            return value;
    }
}

static void put_real(GString *out, double value)
{
    for (int unit = 0; unit < UNIT_DOUBLE && fabs(value) < G_MAXINT32; unit++) {
        const guint64 count = (guint64)(fabs(value) * units_per_one[unit] + 0.5);
        if ((double)count / units_per_one[unit] == fabs(value)) {
            put_whole(out, (2 * count + (value < 0)) << UNIT_BITS | unit);
            return;
        }
    }
    put_whole(out, UNIT_DOUBLE);
    g_string_append_len(out, (const char *)&value, sizeof value);
}

static double take_real(const guint8 **in)
{
    const guint64 whole = take_whole(in), unit = whole % (1 << UNIT_BITS);
    const guint64 count = whole >> (UNIT_BITS + 1), is_negative = (whole >> UNIT_BITS) % 2;
    if (unit != UNIT_DOUBLE)
        return (is_negative ? -1 : 1) * ((double)count / units_per_one[unit]);
    double value;
    memcpy(&value, *in, sizeof value);
    *in += sizeof value;
    return value;
}

static void put_points(GString *out, const VopsPoint *points, guint count)
{
    put_whole(out, count);
    for (guint i = 0; i < count; i++) {
        put_real(out, points[i].x);
        put_real(out, points[i].y);
    }
}

static void take_points(const guint8 **in, VopsPoint *points, guint count)
{
    for (guint i = 0; i < count; i++) {
        points[i].x = take_real(in);
        points[i].y = take_real(in);
    }
}

static void put_outline(GString *out, const VopsOutline *outline)
{
    put_whole(out, outline->polygons ? outline->polygons->len : 0);
    for (guint i = 0; outline->polygons && i < outline->polygons->len; i++) {
        const GArray *polygon = outline->polygons->pdata[i];
        put_points(out, (const VopsPoint *)polygon->data, polygon->len);
    }
    put_whole(out, outline->height);
    put_whole(out, outline->runs ? outline->runs->len : 0);
    for (guint i = 0; outline->runs && i < outline->runs->len; i++)
        put_whole(out, g_array_index(outline->runs, guint32, i));
}

static void take_outline(const guint8 **in, VopsDetails *details)
{
    VopsOutline *outline = &details->outline;
    for (guint64 i = 0, n_polygons = take_whole(in); i < n_polygons; i++) {
        vops_details_add_polygon(details, NULL, 0);
        GArray *polygon = g_array_set_size(outline->polygons->pdata[i], take_whole(in));
        take_points(in, (VopsPoint *)polygon->data, polygon->len);
    }
    outline->height = (int)take_whole(in);
    const guint n_runs = take_whole(in);
    if (n_runs > 0)
        outline->runs = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(guint32)), n_runs);
    for (guint i = 0; i < n_runs; i++)
        g_array_index(outline->runs, guint32, i) = take_whole(in);
}

guint8 *vops_details_pack(const VopsDetails *details)
{
    g_autoptr(GString) out = g_string_new(NULL);
    put_outline(out, &details->outline);
    put_whole(out, details->keypoints ? details->keypoints->len : 0);
    for (guint i = 0; details->keypoints && i < details->keypoints->len; i++) {
        const VopsKeypoint *keypoint = &g_array_index(details->keypoints, VopsKeypoint, i);
        put_real(out, keypoint->x);
        put_real(out, keypoint->y);
        put_real(out, keypoint->visibility);
    }
    put_points(out, details->corners, details->is_oriented ? 4 : 0);
    put_whole(out, details->fields.format);
    put_whole(out, details->fields.size);
    g_string_append_len(out, details->fields.text, details->fields.size);
    return g_memdup2(out->str, out->len);
}

VopsDetails vops_details_unpack(const guint8 *packed)
{
    VopsDetails details = {0};
    take_outline(&packed, &details);
    for (guint64 left = take_whole(&packed); left > 0; left--) {
        const double x = take_real(&packed), y = take_real(&packed);
        vops_details_add_keypoint(&details, (VopsKeypoint){x, y, take_real(&packed)});
    }
    details.is_oriented = take_whole(&packed) > 0;
    take_points(&packed, details.corners, details.is_oriented ? 4 : 0);
    details.fields.format = take_whole(&packed);
    details.fields.size = take_whole(&packed);
    details.fields.text = g_memdup2(packed, details.fields.size);
    return details;
}
