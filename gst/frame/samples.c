/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/samples.h"

#include <math.h>

#include "util/error.h"

enum {
    CHUNK = 1024,
};

static double from_half(guint16 bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? fraction * 0x1p-24
                                        : (1024 + fraction) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -size : size;
}

#define READ_ALL(Sample, to_double)                                                                \
    for (gsize i = 0; i < count; i++) {                                                            \
        Sample sample;                                                                             \
        memcpy(&sample, (const guint8 *)samples + i * sizeof sample, sizeof sample);               \
        values[i] = to_double(sample);                                                             \
    }                                                                                              \
    return

void gst_vops_samples_read(GstVopsTensorType type, const void *samples, gsize count, double *values)
{
    switch (type) {
    case GST_VOPS_TENSOR_UINT8:
        READ_ALL(guint8, (double));
    case GST_VOPS_TENSOR_UINT16:
        READ_ALL(guint16, (double));
    case GST_VOPS_TENSOR_UINT32:
        READ_ALL(guint32, (double));
    case GST_VOPS_TENSOR_UINT64:
        READ_ALL(guint64, (double));
    case GST_VOPS_TENSOR_INT8:
        READ_ALL(gint8, (double));
    case GST_VOPS_TENSOR_INT16:
        READ_ALL(gint16, (double));
    case GST_VOPS_TENSOR_INT32:
        READ_ALL(gint32, (double));
    case GST_VOPS_TENSOR_INT64:
        READ_ALL(gint64, (double));
    case GST_VOPS_TENSOR_FLOAT16:
        READ_ALL(guint16, from_half);
    case GST_VOPS_TENSOR_FLOAT32:
        READ_ALL(float, (double));
    case GST_VOPS_TENSOR_FLOAT64:
        READ_ALL(double, (double));
    }
}

/* Gives whether a value was rounded. From the limit on, it may have been rounded when it was read.
 */
static gboolean write_floats(const double *values, gsize count, double limit, float *to)
{
    gboolean is_rounded = FALSE;
    for (gsize i = 0; i < count; i++) {
        to[i] = (float)values[i];
        is_rounded |= islessgreater(to[i], values[i]) || fabs(values[i]) > limit;
    }
    return is_rounded;
}

static gboolean write_ids(const double *values, gsize count, GstVopsTensorType type, void *to,
                          GError **error)
{
    const gboolean is_short = type == GST_VOPS_TENSOR_UINT16;
    const double most = is_short ? G_MAXUINT16 : GST_VOPS_EXACT_LIMIT - 1;
    const double least = is_short ? 0 : -most;
    for (gsize i = 0; i < count; i++) {
        if (!(values[i] >= least && values[i] <= most) || (double)(gint64)values[i] != values[i])
            return GST_VOPS_FAIL(
                error, STREAM, FORMAT,
                "the tensor holds %.10g, but ids are whole numbers from 0 to 65535%s", values[i],
                is_short ? "; labeldec decodes logits and maps other ids" : "");
        if (is_short)
            ((guint16 *)to)[i] = (guint16)values[i];
        else
            ((gint64 *)to)[i] = (gint64)values[i];
    }
    return TRUE;
}

gboolean gst_vops_samples_convert(GstVopsTensorType from_type, const void *from,
                                  GstVopsTensorType to_type, void *to, gsize count,
                                  gboolean *is_rounded, GError **error)
{
    const gsize from_size = gst_vops_tensor_sample_size(from_type);
    const gsize to_size = gst_vops_tensor_sample_size(to_type);
    const double limit = gst_vops_tensor_is_float(from_type) ? INFINITY : GST_VOPS_EXACT_LIMIT - 1;
    double values[CHUNK];
    for (gsize done = 0; done < count; done += CHUNK) {
        const gsize length = MIN(count - done, CHUNK);
        void *part = (guint8 *)to + done * to_size;
        gst_vops_samples_read(from_type, (const guint8 *)from + done * from_size, length, values);
        if (to_type == GST_VOPS_TENSOR_FLOAT32)
            *is_rounded |= write_floats(values, length, limit, part);
        else if (!write_ids(values, length, to_type, part, error))
            return FALSE;
    }
    return TRUE;
}
