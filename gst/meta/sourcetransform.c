#include "meta/sourcetransform.h"

#include "meta/movebox.h"
#include "meta/results.h"
#include "util/error.h"

/* fields may be NULL. */
static GstVopsMove way_back(const GstStructure *fields, int width, int height)
{
    gsize count = 0;
    const void *stored =
        fields ? gst_vops_meta_table(fields, "matrix", sizeof(VopsMatrix), &count) : NULL;
    VopsMatrix matrix = vops_matrix_identity();
    int source_width = width, source_height = height;
    if (count > 0) {
        memcpy(&matrix, stored, sizeof matrix);
        gst_structure_get_int(fields, "width", &source_width);
        gst_structure_get_int(fields, "height", &source_height);
    }
    return gst_vops_move_new(matrix, width, height, source_width, source_height);
}

/* earlier may be NULL, or the fields themselves. */
static gboolean extend(GstStructure *fields, const GstStructure *earlier, const GstVopsMove *move)
{
    const GstVopsMove back = way_back(earlier, move->in_width, move->in_height);
    VopsMatrix undo;
    if (vops_matrix_invert(&move->matrix, &undo) != VOPS_OK)
        return FALSE;
    const VopsMatrix matrix = vops_matrix_then(undo, back.matrix);
    gst_vops_results_take_table(fields, "matrix", g_bytes_new(&matrix, sizeof matrix));
    gst_structure_set(fields, "width", G_TYPE_INT, back.out_width, "height", G_TYPE_INT,
                      back.out_height, NULL);
    return TRUE;
}

static gboolean check(GstBuffer *buffer, int width, int height, GError **error)
{
    const char *what = "way back to the source";
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_SOURCE_META);
    return fields ? gst_vops_meta_check(fields, what, width, height, error)
                  : gst_vops_meta_check_kept(buffer, GST_VOPS_SOURCE_META, what, error);
}

gboolean gst_vops_source_get(GstBuffer *buffer, int width, int height, GstVopsMove *back,
                             GError **error)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_SOURCE_META);
    *back = way_back(fields, width, height);
    if (!check(buffer, width, height, error))
        return FALSE;
    /* An element that drops every meta leaves no witness, but no name either. */
    return fields || gst_vops_meta_first(buffer, GST_VOPS_NAME_META) ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "no way back to the source: the frame is taken for its own source, which "
                         "is wrong if it was resized and an element has since dropped its metas");
}

void gst_vops_source_carry(const GstVopsMove *move, GstBuffer *in, GstBuffer *out)
{
    const GstStructure *earlier = gst_vops_meta_first(in, GST_VOPS_SOURCE_META);
    GstStructure *fields = gst_vops_meta_add_witnessed(out, GST_VOPS_SOURCE_META);
    gst_vops_meta_set_frame(fields, move->out_width, move->out_height);
    if (!extend(fields, earlier, move) || !check(in, move->in_width, move->in_height, NULL))
        gst_structure_set(fields, "stale", G_TYPE_BOOLEAN, TRUE, NULL);
}

gboolean gst_vops_source_follow(GstStructure *fields, const GstVopsStockMove *stock)
{
    return extend(fields, fields, &stock->move);
}
