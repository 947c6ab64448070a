/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/npy.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>
#include <visionops/image.h>

#include "util/error.h"
#include "util/image/bytes.h"

enum {
    VERSION_AT = 6,
    LENGTH_AT = 8,
    MOST_HEADER_BYTES = VOPS_NPY_HEAD_BYTES - LENGTH_AT - 4,
    DATA_ALIGNMENT = 64,
};

/* What follows a key in the header, which is a Python dictionary. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static gboolean parse_type(VopsNpy *npy, const char *text, GError **error)
{
    static const char *const known[] = {"b1", "u1", "u2", "u4", "u8", "i1", "i2",
                                        "i4", "i8", "f2", "f4", "f8", NULL};
    const gboolean is_quoted = strlen(text) > 4 && strchr("'\"", text[0]) && text[4] == text[0];
    if (!is_quoted || !g_strv_contains(known, (char[]){text[2], text[3], 0}))
        return VOPS_FILE_FAIL(error, "the array's type %.*s is not a plain integer or float",
                              (int)MIN(strcspn(text, ","), 20), text);
    npy->type = (VopsNpyType){text[2] == 'b' ? 'u' : text[2], text[3] - '0'};
    npy->is_swapped = text[1] == (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<');
    return TRUE;
}

static gboolean parse_shape(VopsNpy *npy, const char *text, GError **error)
{
    if (*text++ != '(')
        return VOPS_FILE_FAIL(error, "the array's header gives no shape");
    int count = 0, outermost = 1;
    for (; *(text += strspn(text, " ,L")) != ')'; count++) {
        char *end;
        const gint64 side = g_ascii_strtoll(text, &end, 10);
        if (side < 1 || side > G_MAXINT)
            return VOPS_FILE_FAIL(error, "the array is empty, or its shape is damaged");
        if (outermost > 1)
            return VOPS_FILE_FAIL(error, "the array has more than %d dimensions",
                                  VOPS_NPY_RANK + 1);
        outermost = npy->sides[0];
        memmove(npy->sides, npy->sides + 1, sizeof npy->sides - sizeof *npy->sides);
        npy->sides[VOPS_NPY_RANK - 1] = (int)side;
        npy->rank = MIN(npy->rank + 1, VOPS_NPY_RANK);
        text = end;
    }
    npy->volumes = count == VOPS_NPY_RANK + 1 || outermost > 1 ? outermost : 0;
    return TRUE;
}

gboolean vops_npy_parse_volumes(VopsNpy *npy, const guint8 *file, gsize size, GError **error)
{
    if (size < LENGTH_AT + 4 || memcmp(file, VOPS_NPY_SIGNATURE, VERSION_AT) != 0)
        return VOPS_FILE_FAIL(error, "it is not a .npy array");
    const int length_bytes = file[VERSION_AT] == 1 ? 2 : 4;
    gsize length = 0;
    for (int i = 0; i < length_bytes; i++)
        length |= (gsize)file[LENGTH_AT + i] << 8 * i;
    const gsize start = LENGTH_AT + length_bytes + length;
    if (length > MOST_HEADER_BYTES || start > size)
        return VOPS_FILE_FAIL(error, "the array's header is damaged or cut short");

    g_autofree char *header = g_strndup((const char *)file + start - length, length);
    *npy = (VopsNpy){.sides = {1, 1, 1, 1}, .count = 1, .data = file + start};
    npy->is_fortran = g_str_has_prefix(value_of(header, "fortran_order"), "True");
    if (!parse_type(npy, value_of(header, "descr"), error) ||
        !parse_shape(npy, value_of(header, "shape"), error))
        return FALSE;
    gsize bytes = (gsize)npy->type.size * MAX(npy->volumes, 1);
    for (int i = 0; i < VOPS_NPY_RANK; i++)
        if (!g_size_checked_mul(&bytes, bytes, npy->sides[i]))
            return VOPS_FILE_FAIL(error, "the array's shape is damaged");
    npy->count = bytes / npy->type.size;
    return bytes == size - start ||
           VOPS_FILE_FAIL(error, "the array's shape needs %zu bytes, and the file holds %zu", bytes,
                          size - start);
}

gboolean vops_npy_parse(VopsNpy *npy, const guint8 *file, gsize size, GError **error)
{
    return vops_npy_parse_volumes(npy, file, size, error) &&
           (npy->volumes <= 1 ||
            VOPS_FILE_FAIL(error, "the array has more than %d dimensions", VOPS_NPY_RANK));
}

gboolean vops_npy_peek(VopsNpy *npy, const char *path)
{
    GStatBuf status;
    FILE *file = g_stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return FALSE;
    const gsize size = status.st_size, wanted = MIN(size, VOPS_NPY_HEAD_BYTES);
    g_autofree guint8 *head = g_malloc(wanted + 1);
    const gboolean is_sound =
        fread(head, 1, wanted, file) == wanted && vops_npy_parse(npy, head, size, NULL);
    fclose(file);
    npy->data = NULL;
    return is_sound;
}

gboolean vops_npy_check_size(const VopsNpy *npy, GError **error)
{
    const int *sides = npy->sides;
    const VopsShape hwc = {.height = sides[1], .width = sides[2], .channels = sides[3]};
    const VopsShape chw = {.channels = sides[1], .height = sides[2], .width = sides[3]};
    return vops_shape_check(&hwc) == VOPS_OK || vops_shape_check(&chw) == VOPS_OK ||
           GST_VOPS_FAIL(error, STREAM, FORMAT, "%s", vops_last_error());
}

static gboolean same_type(VopsNpyType a, VopsNpyType b)
{
    return a.kind == b.kind && a.size == b.size;
}

gboolean vops_npy_is_plain(const VopsNpy *npy, VopsNpyType type)
{
    return same_type(npy->type, type) && !npy->is_swapped && !npy->is_fortran;
}

typedef union Sample {
    guint8 u1;
    guint16 u2;
    guint32 u4;
    guint64 u8;
    gint8 i1;
    gint16 i2;
    gint32 i4;
    gint64 i8;
    float f4;
    double f8;
} Sample;

/* With constant sizes, which the compiler turns into single moves. */
static inline void copy_sample(void *to, const void *from, int size)
{
    if (size == 1)
        memcpy(to, from, 1);
    else if (size == 2)
        memcpy(to, from, 2);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 8);
}

static inline Sample load_sample(const VopsNpy *npy, gsize index)
{
    const int size = npy->type.size;
    Sample sample = {0};
    copy_sample(&sample, npy->data + index * size, size);
    if (npy->is_swapped && size == 2)
        sample.u2 = GUINT16_SWAP_LE_BE(sample.u2);
    else if (npy->is_swapped && size == 4)
        sample.u4 = GUINT32_SWAP_LE_BE(sample.u4);
    else if (npy->is_swapped && size == 8)
        sample.u8 = GUINT64_SWAP_LE_BE(sample.u8);
    return sample;
}

static double half_value(guint16 bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static inline double value_of_sample(Sample sample, VopsNpyType type)
{
    if (type.kind == 'f')
        return type.size == 2 ? half_value(sample.u2) : type.size == 4 ? sample.f4 : sample.f8;
    if (type.size == 8)
        return type.kind == 'i' ? (double)sample.i8 : (double)sample.u8;
    if (type.kind == 'i')
        return type.size == 1 ? sample.i1 : type.size == 2 ? sample.i2 : sample.i4;
    return type.size == 1 ? sample.u1 : type.size == 2 ? sample.u2 : sample.u4;
}

static inline gboolean narrow(double value, VopsNpyType from, VopsNpyType to, Sample *sample)
{
    if (to.kind == 'f') {
        if (to.size == 8)
            sample->f8 = value;
        else
            sample->f4 = (float)value;
        const double kept = to.size == 8 ? value : sample->f4;
        /* From 2^53 on, an integer may already have been rounded on its way to a double. */
        return from.kind == 'f' ? !isinf(kept) || isinf(value)
                                : kept == value && fabs(value) < 0x1p53;
    }
    const gboolean is_signed = to.kind == 'i';
    if (!(value >= (is_signed ? G_MININT32 : 0) && value <= (is_signed ? G_MAXINT32 : G_MAXUINT16)))
        return FALSE;
    if (is_signed)
        sample->i4 = (gint32)value;
    else
        sample->u2 = (guint16)value;
    return (gint32)value == value;
}

static gboolean refuse_value(double value, VopsNpyType type, GError **error)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const char *kind = type.kind == 'f' ? "float" : type.kind == 'i' ? "int" : "uint";
    return VOPS_FILE_FAIL(error, "the value %s does not fit %s%d",
                          g_ascii_dtostr(text, sizeof text, value), kind, 8 * type.size);
}

/* The place in the file of the first sample of a row, where rows are counted in C order. */
static gsize row_start(const VopsNpy *npy, gsize row)
{
    const int *sides = npy->sides;
    if (!npy->is_fortran)
        return row * sides[3];
    gsize start = 0;
    for (int axis = 2; axis >= 0; row /= sides[axis--])
        start = start * sides[axis] + row % sides[axis];
    return start * MAX(npy->volumes, 1) + row;
}

gboolean vops_npy_convert(const VopsNpy *given, VopsNpyType type, void *out, GError **error)
{
    const VopsNpy npy = *given; /* a copy, which the stores cannot alias */
    const gboolean keeps_type = same_type(npy.type, type);
    const gsize length = npy.sides[VOPS_NPY_RANK - 1], rows = npy.count / length;
    const gsize step = npy.is_fortran ? rows : 1;
    guint8 *next = out;
    for (gsize row = 0; row < rows; row++) {
        const gsize start = row_start(&npy, row);
        for (gsize i = 0; i < length; i++, next += type.size) {
            Sample sample = load_sample(&npy, start + i * step);
            const double value = keeps_type ? 0 : value_of_sample(sample, npy.type);
            if (!keeps_type && !narrow(value, npy.type, type, &sample))
                return refuse_value(value, type, error);
            copy_sample(next, &sample, type.size);
        }
    }
    return TRUE;
}

GBytes *vops_npy_encode(const char *type, const int *sides, int rank, const void *samples,
                        gsize size)
{
    const gsize header_at = LENGTH_AT + 2;
    const int bits = (int)g_ascii_strtoll(type + strcspn(type, "123456789"), NULL, 10);
    GString *file = g_string_sized_new(2 * DATA_ALIGNMENT + size);
    g_string_append_len(file, VOPS_NPY_SIGNATURE "\1\0\0\0", (gssize)header_at);
    g_string_append_printf(file, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                           G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>', type[0], bits / 8);
    for (int i = 0; i < rank; i++)
        g_string_append_printf(file, "%d, ", sides[i]);
    g_string_append(file, ")}");
    while ((file->len + 1) % DATA_ALIGNMENT)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    vops_write_le16((guint8 *)file->str + LENGTH_AT, file->len - header_at);
    return g_string_free_to_bytes(g_string_append_len(file, samples, (gssize)size));
}
