/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nifti_clib reads the header, and libdeflate unpacks the file. */
#include "util/image/nifti.h"

#include <libdeflate.h>
#include <math.h>
#include <nifti2_io.h>

#include "util/error.h"
#include "util/image/bytes.h"
#include "util/image/readers.h"
#include "util/readfile.h"

/* A writer that scales ids to fill an integer type leaves them up to this far from whole. */
static const double SCALING_ERROR = 0.01;

#define MOST_BYTES (G_MAXUINT / 2)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nifti_image, nifti_image_free)

typedef struct libdeflate_decompressor Inflater;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inflater, libdeflate_free_decompressor)

static gboolean is_packed(const guint8 *file, gsize size)
{
    return size >= 4 && memcmp(file, VOPS_GZIP_SIGNATURE, strlen(VOPS_GZIP_SIGNATURE)) == 0;
}

/* A gzip file is a series of members, and only the last one gives its size at the file's end. */
static gboolean unpack(const guint8 *file, gsize size, GByteArray *out, GError **error)
{
    g_autoptr(Inflater) inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return GST_VOPS_FAIL(error, RESOURCE, FAILED, "there is no memory to unpack the file");
    const gsize announced = MIN(vops_read_le32(file + size - 4), size * VOPS_BEST_DEFLATE_RATIO);
    g_byte_array_set_size(out, MIN(MAX(announced, size), MOST_BYTES));
    gsize written = 0;
    while (is_packed(file, size)) {
        size_t used, made;
        const enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, file, size, out->data + written, out->len - written, &used, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            file += used;
            size -= used;
            written += made;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return VOPS_FILE_FAIL(error, "the gzip data is damaged or cut short");
        } else if (out->len == MOST_BYTES) {
            return VOPS_FILE_FAIL(error, "it unpacks to more than the limit of 2 GiB");
        } else {
            g_byte_array_set_size(out, MIN(2 * (gsize)out->len, MOST_BYTES));
        }
    }
    g_byte_array_set_size(out, written);
    return TRUE;
}

static gpointer silence_library(G_GNUC_UNUSED gpointer unused)
{
    nifti_set_debug_level(0);
    return NULL;
}

/* NULL if it is no sound header. The library trusts the number of dimensions while it converts a
 * header, so that is checked first. */
static nifti_image *parse_header(const guint8 *file, gsize size, gboolean *is_swapped)
{
    static GOnce silenced = G_ONCE_INIT;
    g_once(&silenced, silence_library, NULL);
    union {
        nifti_1_header first;
        nifti_2_header second;
    } header = {0};
    memcpy(&header, file, MIN(size, sizeof header));
    const int version = nifti_header_version((const char *)&header, sizeof header);
    if (version < 1)
        return NULL;
    *is_swapped = NIFTI2_NEEDS_SWAP(header.second);
    if (*is_swapped)
        swap_nifti_header(&header, version);
    /* Four bytes follow the header, and the voxels never begin before those. */
    if (version == 1)
        header.first.vox_offset = fmaxf(header.first.vox_offset, sizeof header.first + 4);
    else
        header.second.vox_offset = MAX(header.second.vox_offset, (gint64)sizeof header.second + 4);
    if (version == 1)
        return nifti_hdr1_looks_good(&header.first) ? nifti_convert_n1hdr2nim(header.first, NULL)
                                                    : NULL;
    return nifti_hdr2_looks_good(&header.second) ? nifti_convert_n2hdr2nim(header.second, NULL)
                                                 : NULL;
}

/* NumPy's letter for the type, or 0 if it holds no single real number. */
static char kind_of(int datatype)
{
    switch (datatype) {
    case DT_UINT8:
    case DT_UINT16:
    case DT_UINT32:
    case DT_UINT64:
        return 'u';
    case DT_INT8:
    case DT_INT16:
    case DT_INT32:
    case DT_INT64:
        return 'i';
    case DT_FLOAT32:
    case DT_FLOAT64:
        return 'f';
    default:
        return 0;
    }
}

/* The sides past the number of dimensions may hold anything. */
static gint64 side_of(const nifti_image *header, int axis)
{
    return axis <= header->ndim ? header->dim[axis] : 1;
}

static gboolean check_header(const nifti_image *header, gsize size, GError **error)
{
    if (!kind_of(header->datatype))
        return VOPS_FILE_FAIL(error, "its voxels are %s, and a mask has integers or floats",
                              nifti_datatype_string(header->datatype));
    for (int axis = 4; axis <= header->ndim; axis++)
        if (side_of(header, axis) > 1)
            return VOPS_FILE_FAIL(error,
                                  "it holds %" G_GINT64_FORMAT " volumes; a mask is one volume "
                                  "with an id in each voxel, so take the argmax first",
                                  side_of(header, axis));
    gsize bytes = header->nbyper;
    for (int axis = 1; axis <= 3; axis++) {
        if (side_of(header, axis) < 1 || side_of(header, axis) > VOPS_MAX_SIDE)
            return VOPS_FILE_FAIL(error, "a side has from 1 to %d voxels, not %" G_GINT64_FORMAT,
                                  VOPS_MAX_SIDE, side_of(header, axis));
        bytes *= side_of(header, axis);
    }
    return (header->iname_offset >= 0 && bytes <= size &&
            (gsize)header->iname_offset <= size - bytes) ||
           VOPS_FILE_FAIL(error, "the NIfTI file is cut short: its voxels need %zu bytes", bytes);
}

static void describe(VopsNifti *volume, const nifti_image *header)
{
    /* By the standard, a slope of 0 means that the values are not scaled. */
    volume->slope = header->scl_slope != 0 ? header->scl_slope : 1;
    volume->intercept = header->scl_slope != 0 ? header->scl_inter : 0;
    const gboolean has_bytes =
        header->datatype == DT_UINT8 && volume->slope == 1 && volume->intercept == 0;
    volume->shape =
        (VopsShape){has_bytes ? VOPS_U8 : VOPS_U16, .width = (int)side_of(header, 1),
                    .height = (int)side_of(header, 2), .batch = (int)side_of(header, 3)};
    const nifti_dmat44 *placing = header->sform_code > 0 ? &header->sto_xyz : &header->qto_xyz;
    for (int axis = 0; axis < 3; axis++) {
        volume->spacing[axis] = axis < header->ndim ? fabs(header->pixdim[axis + 1]) : 1;
        for (int i = 0; i < 3; i++)
            volume->axes[axis][i] = placing->m[i][axis];
    }
}

gboolean vops_nifti_open(VopsNifti *volume, const guint8 *file, gsize size, GByteArray *scratch,
                         GError **error)
{
    if (is_packed(file, size)) {
        if (!unpack(file, size, scratch, error))
            return FALSE;
        file = scratch->data;
        size = scratch->len;
    }
    gboolean is_swapped;
    g_autoptr(nifti_image) header = parse_header(file, size, &is_swapped);
    if (!header)
        return VOPS_FILE_FAIL(error, "it does not begin with a valid NIfTI header");
    if (!check_header(header, size, error))
        return FALSE;
    describe(volume, header);
    volume->row = (VopsNpy){{kind_of(header->datatype), header->nbyper},
                            is_swapped,
                            .rank = 1,
                            .sides = {1, 1, 1, volume->shape.width},
                            .count = volume->shape.width,
                            .data = file + header->iname_offset};
    return gst_vops_check(vops_shape_check(&volume->shape), error);
}

static gboolean read_scaled_row(const VopsNifti *volume, const VopsNpy *row, guint16 *ids,
                                GError **error)
{
    g_autofree double *values = g_new(double, row->count);
    if (!vops_npy_convert(row, (VopsNpyType){'f', sizeof *values}, values, error))
        return FALSE;
    for (gsize x = 0; x < row->count; x++) {
        const double value = values[x] * volume->slope + volume->intercept;
        values[x] = fabs(value - rint(value)) <= SCALING_ERROR ? rint(value) : value;
    }
    VopsNpy scaled = *row;
    scaled.type = (VopsNpyType){'f', sizeof *values};
    scaled.is_swapped = FALSE;
    scaled.data = (const guint8 *)values;
    return vops_npy_convert(&scaled, (VopsNpyType){'u', sizeof *ids}, ids, error);
}

static gboolean read_row(const VopsNifti *volume, const VopsNpy *row, void *ids, GError **error)
{
    const VopsNpyType type = {'u', (int)vops_sample_size(volume->shape.type)};
    const gsize bytes = row->count * row->type.size;
    if (volume->slope != 1 || volume->intercept != 0)
        return read_scaled_row(volume, row, ids, error);
    if (row->type.kind == 'u' && row->type.size == type.size && !row->is_swapped)
        memcpy(ids, row->data, bytes);
    /* Most rows of a mask are all zeros, which need no conversion. */
    else if (row->data[0] == 0 && memcmp(row->data, row->data + 1, bytes - 1) == 0)
        memset(ids, 0, row->count * type.size);
    else
        return vops_npy_convert(row, type, ids, error);
    return TRUE;
}

gboolean vops_nifti_read_slice(const VopsNifti *volume, int slice, const VopsImage *ids,
                               GError **error)
{
    VopsNpy row = volume->row;
    const gsize row_bytes = row.count * row.type.size;
    row.data += row_bytes * volume->shape.height * slice;
    for (int y = 0; y < volume->shape.height; y++, row.data += row_bytes) {
        if (!read_row(volume, &row, (guint8 *)ids->data + y * ids->row_stride, error)) {
            gst_vops_error_append(error, ", so it is not a class id; save the mask as whole "
                                         "numbers, and resample it only by nearest neighbour");
            return FALSE;
        }
    }
    return TRUE;
}
