/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/flexible.h"

#include "util/error.h"

#define MAGIC 0xFEEDCCEDU
#define VERSION_MASK 0xFFFFF000U /* all but the minor version */
#define VERSION_1 0xDE001000U

enum {
    RANK_LIMIT = 16,
    FORMAT_SPARSE = 2,
};

/* What follows the magic number, in the machine's byte order. Earlier releases of NNStreamer wrote
 * the same with no magic number. */
typedef struct Header {
    guint32 version, type;
    guint32 sides[RANK_LIMIT]; /* innermost first, up to the first 0 */
    guint32 format;
} Header;

/* By NNStreamer's numbers. */
static const GstVopsTensorType types[] = {
    GST_VOPS_TENSOR_INT32, GST_VOPS_TENSOR_UINT32, GST_VOPS_TENSOR_INT16,   GST_VOPS_TENSOR_UINT16,
    GST_VOPS_TENSOR_INT8,  GST_VOPS_TENSOR_UINT8,  GST_VOPS_TENSOR_FLOAT64, GST_VOPS_TENSOR_FLOAT32,
    GST_VOPS_TENSOR_INT64, GST_VOPS_TENSOR_UINT64, GST_VOPS_TENSOR_FLOAT16,
};

gboolean gst_vops_caps_are_flexible(const GstStructure *caps)
{
    return gst_structure_has_name(caps, GST_VOPS_TENSOR_NAME) &&
           g_strcmp0(gst_structure_get_string(caps, "format"), "flexible") == 0;
}

static gboolean read_header(GstBuffer *buffer, Header *header, GError **error)
{
    guint32 first = 0;
    *header = (Header){0};
    gst_buffer_extract(buffer, 0, &first, sizeof first);
    if (gst_buffer_get_size(buffer) >= GST_VOPS_FLEXIBLE_HEADER_SIZE)
        gst_buffer_extract(buffer, first == MAGIC ? sizeof first : 0, header, sizeof *header);
    if ((header->version & VERSION_MASK) != VERSION_1)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the caps say format=flexible, but the buffer does not begin with "
                             "version 1 of NNStreamer's header");
    if (header->type >= G_N_ELEMENTS(types))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the flexible tensor's header has the unknown sample type %u",
                             header->type);
    return header->format < FORMAT_SPARSE ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the tensor is sparse; put tensor_sparse_dec first");
}

gboolean gst_vops_flexible_describe(GstBuffer *buffer, GstStructure *caps, GError **error)
{
    Header header;
    if (!read_header(buffer, &header, error))
        return FALSE;
    const GstVopsTensorType type = types[header.type];
    double needed = (double)gst_vops_tensor_sample_size(type); /* a product that cannot wrap */
    g_autoptr(GString) dimensions = g_string_new(NULL);
    for (int i = 0; i < RANK_LIMIT && (i == 0 || header.sides[i] > 0); i++) {
        g_string_append_printf(dimensions, i ? ":%u" : "%u", header.sides[i]);
        needed *= header.sides[i];
    }
    gst_structure_set(caps, "types", G_TYPE_STRING, gst_vops_tensor_type_name(type), "dimensions",
                      G_TYPE_STRING, dimensions->str, NULL);
    const gsize size = gst_buffer_get_size(buffer) - GST_VOPS_FLEXIBLE_HEADER_SIZE;
    return (double)size == needed ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the flexible tensor's header says %s of %s, which needs %.0f bytes, but "
                         "%zu follow it%s",
                         gst_vops_tensor_type_name(type), dimensions->str, needed, size,
                         (double)size > needed + GST_VOPS_FLEXIBLE_HEADER_SIZE
                             ? "; if the buffer has several tensors, pick one with tensor_demux"
                             : "");
}
