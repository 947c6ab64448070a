/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* segconfmat can resize only the finished ids, which gives jagged edges and a lower score. */
#include "truthsize.h"

#include "annotated.h"
#include "files.h"
#include "frame/tensorcaps.h"
#include "meta/name.h"
#include "util/image/npy.h"
#include "util/image/npz.h"
#include "util/image/picture.h"
#include "util/readfile.h"

typedef struct Resizer {
    const Source *sources;
    GstPad *truth; /* where the true labels leave their labeldec */
    guint next;    /* the place in the truth's files at which the search goes on */
    Size size;     /* what labeldec is set to */
} Resizer;

static Size size_of_array(const VopsNpy *npy)
{
    const int *sides = npy->sides;
    const int last = VOPS_NPY_RANK - (sides[VOPS_NPY_RANK - 1] == 1 && npy->rank > 2 ? 2 : 1);
    return (Size){sides[last], sides[last - 1]};
}

/* A damaged file has no size. The element that reads it reports the damage. */
Size size_of_file(const char *path, VopsExifUse exif)
{
    VopsNpy npy;
    if (vops_npy_peek(&npy, path))
        return size_of_array(&npy);
    g_autoptr(GBytes) file = vops_file_load_frame(path, NULL);
    if (!file)
        return (Size){0};
    gsize size;
    const guint8 *data = g_bytes_get_data(file, &size);
    VopsPicture picture;
    if (vops_picture_open(&picture, data, size, exif, NULL))
        return (Size){picture.width, picture.height};
    g_autoptr(GBytes) array = vops_npz_unpack(data, size, NULL);
    return array && vops_npy_parse(&npy, g_bytes_get_data(array, NULL), g_bytes_get_size(array),
                                   NULL)
               ? size_of_array(&npy)
               : (Size){0};
}

/* Both sides come in the order of their names. A prediction without a partner finds nothing. */
static Size size_by_name(Resizer *resizer, const char *name)
{
    const GArray *files = resizer->sources[TRUTH].files;
    for (; name && resizer->next < files->len; resizer->next++) {
        const VopsListedFile *truth = &g_array_index(files, VopsListedFile, resizer->next);
        const int order = vops_name_compare(truth->name, name);
        const Annotated *annotated = resizer->sources[TRUTH].annotated;
        if (order > 0)
            break;
        if (order == 0)
            return annotated ? annotated_size(annotated, resizer->next)
                             : size_of_file(truth->path, VOPS_EXIF_IGNORE);
    }
    return (Size){0};
}

/* With a video on either side all frames have one size, which the truth's first frame tells. */
static Size size_of_stream(Resizer *resizer, GstPad *waiting)
{
    Size size = resizer->size;
    for (gboolean has_ended = FALSE; !size.width && !has_ended; g_usleep(size.width ? 0 : 1000)) {
        GST_OBJECT_LOCK(resizer->truth);
        has_ended = GST_PAD_IS_EOS(resizer->truth);
        GST_OBJECT_UNLOCK(resizer->truth);
        has_ended |= !gst_pad_is_active(waiting);
        g_autoptr(GstCaps) caps = gst_pad_get_current_caps(resizer->truth);
        if (caps)
            gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &size.width,
                              "height", G_TYPE_INT, &size.height, NULL);
    }
    return size;
}

static gboolean carries_logits(GstPad *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstVopsTensorType type;
    return caps && gst_vops_tensor_parse_type(&type, gst_caps_get_structure(caps, 0), NULL) &&
           gst_vops_tensor_is_float(type);
}

static GstPadProbeReturn on_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Resizer *resizer = data;
    Size size = {0};
    if (carries_logits(pad))
        size = resizer->sources[TRUTH].files
                   ? size_by_name(resizer, gst_vops_name_get(GST_PAD_PROBE_INFO_BUFFER(info)))
                   : size_of_stream(resizer, pad);
    if (MAX(size.width, size.height) > VOPS_MAX_SIDE)
        size = (Size){0};
    if (size.width != resizer->size.width || size.height != resizer->size.height)
        g_object_set(GST_PAD_PARENT(pad), "width", size.width, "height", size.height, NULL);
    resizer->size = size;
    return GST_PAD_PROBE_OK;
}

static void free_resizer(gpointer data)
{
    Resizer *resizer = data;
    gst_object_unref(resizer->truth);
    g_free(resizer);
}

void resize_logits_to_truth(GstBin *pipeline, const Source sources[2])
{
    g_autoptr(GstElement) pred = gst_bin_get_by_name(pipeline, "pred");
    g_autoptr(GstElement) truth = gst_bin_get_by_name(pipeline, "truth");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(pred, "sink");
    Resizer *resizer = g_new(Resizer, 1);
    *resizer = (Resizer){sources, gst_element_get_static_pad(truth, "src")};
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_frame, resizer, free_resizer);
}
