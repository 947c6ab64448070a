/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/foldersrc/frames.h"

#include "frame/pool.h"
#include "util/error.h"
#include "util/image/colours.h"
#include "util/image/exif.h"
#include "util/image/npy.h"
#include "util/image/npz.h"

/* Takes the caps. */
static gboolean peer_takes(GstPad *pad, GstCaps *caps)
{
    g_autoptr(GstCaps) common = gst_pad_peer_query_caps(pad, caps);
    gst_caps_unref(caps);
    return !gst_caps_is_empty(common);
}

gboolean gst_vops_peer_reads_all_pictures(GstPad *pad)
{
    g_autoptr(GstCaps) pictures = gst_caps_from_string(VOPS_PICTURE_CAPS);
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(pad, NULL);
    return !gst_caps_is_any(taken) && gst_caps_is_subset(pictures, taken);
}

/* Arrays. */

typedef struct TensorType {
    VopsNpyType stored;
    const char *name;
} TensorType;

/* In the order in which they are tried for an array of another type. */
static const TensorType tensor_types[] = {
    {{'i', 4}, "int32"}, {{'f', 4}, "float32"}, {{'u', 2}, "uint16"},
    {{'u', 1}, "uint8"}, {{'f', 2}, "float16"},
};

/* All the types are offered at once. Offered only one, an element may take it and convert it. */
static gboolean next_element_takes(GstPad *pad, const TensorType *type)
{
    g_autoptr(GstCaps) offered = gst_caps_from_string(
        GST_VOPS_TENSOR_NAME ", types=(string){ int32, float32, uint16, uint8, float16 }");
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(pad, offered);
    g_autoptr(GstCaps) one =
        gst_caps_new_simple(GST_VOPS_TENSOR_NAME, "types", G_TYPE_STRING, type->name, NULL);
    return gst_caps_can_intersect(taken, one);
}

static const TensorType *pick_type(GstPad *pad, VopsNpyType stored)
{
    const TensorType *type = tensor_types, *float32 = &tensor_types[1], *uint16 = &tensor_types[2];
    for (; type < tensor_types + G_N_ELEMENTS(tensor_types); type++)
        if (type->stored.kind == stored.kind && type->stored.size == stored.size &&
            next_element_takes(pad, type))
            return type;
    for (type = stored.kind == 'f' ? float32 : tensor_types; type <= uint16; type++)
        if (next_element_takes(pad, type))
            return type;
    return float32;
}

/* Only the next element knows whether a volume's integers are labels, which must not become floats.
 * So they keep their type if that element can convert them itself. */
static TensorType pick_volume_type(GstPad *pad, VopsNpyType stored)
{
    const TensorType *usual = pick_type(pad, stored);
    if (stored.kind == 'f' || usual->stored.kind != 'f')
        return *usual;
    g_autofree char *name =
        g_strdup_printf("%s%d", stored.kind == 'u' ? "uint" : "int", 8 * stored.size);
    return peer_takes(pad,
                      gst_caps_new_simple(GST_VOPS_TENSOR_NAME, "types", G_TYPE_STRING, name, NULL))
               ? (TensorType){stored, g_intern_string(name)}
               : *usual;
}

/* The sides are outermost first. */
static GstCaps *tensor_caps(const char *type, const int *sides, int rank)
{
    GstCaps *caps =
        gst_caps_new_simple(GST_VOPS_TENSOR_NAME, "format", G_TYPE_STRING, "static", "num_tensors",
                            G_TYPE_INT, 1, "types", G_TYPE_STRING, type, NULL);
    gst_vops_tensor_write_dimensions(sides, rank, gst_caps_get_structure(caps, 0));
    return caps;
}

static GstBuffer *read_array(GstPad *pad, GBytes *file, GstCaps **caps, GError **error)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(file, &size);
    VopsNpy npy;
    if (!vops_npy_parse_volumes(&npy, data, size, error))
        return NULL;
    const TensorType type =
        npy.volumes ? pick_volume_type(pad, npy.type) : *pick_type(pad, npy.type);
    const int five[] = {npy.volumes, npy.sides[0], npy.sides[1], npy.sides[2], npy.sides[3]};
    *caps = npy.volumes ? tensor_caps(type.name, five, G_N_ELEMENTS(five))
                        : tensor_caps(type.name, npy.sides, VOPS_NPY_RANK);
    if (npy.rank <= 2)
        gst_caps_set_simple(*caps, "layout", G_TYPE_STRING, "chw", NULL);

    const gsize bytes = npy.count * type.stored.size;
    if (vops_npy_is_plain(&npy, type.stored)) {
        g_autoptr(GBytes) samples = g_bytes_new_from_bytes(file, npy.data - data, bytes);
        return gst_buffer_new_wrapped_bytes(samples);
    }
    g_autofree void *samples = g_malloc(bytes);
    return vops_npy_convert(&npy, type.stored, samples, error)
               ? gst_buffer_new_wrapped(g_steal_pointer(&samples), bytes)
               : NULL;
}

/* Decoded pictures. */

static const GstVideoFormat video_formats[] = {
    [VOPS_PIXELS_GREY8] = GST_VIDEO_FORMAT_GRAY8,
    [VOPS_PIXELS_GREY16] = GST_VIDEO_FORMAT_GRAY16_LE,
    [VOPS_PIXELS_RGB] = GST_VIDEO_FORMAT_RGB,
    [VOPS_PIXELS_RGBA] = GST_VIDEO_FORMAT_RGBA,
};

static GstCaps *video_caps(VopsPixelFormat format)
{
    return gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                               gst_video_format_to_string(video_formats[format]), NULL);
}

static VopsPixelFormat pick_format(GstPad *pad, const VopsPicture *picture)
{
    const VopsPixelFormat own = vops_picture_pixel_format(picture);
    const VopsPixelFormat choices[] = {own, VOPS_PIXELS_RGB, VOPS_PIXELS_RGBA, VOPS_PIXELS_GREY8};
    for (gsize i = 0; i < G_N_ELEMENTS(choices); i++)
        if (peer_takes(pad, video_caps(choices[i])))
            return choices[i];
    return own;
}

static GstBuffer *decode_video(GstVopsFrameMaker *maker, const VopsPicture *picture, GstCaps **caps,
                               GError **error)
{
    /* labeldec needs a mask's ids, and not the colours or the shades that stand for them. */
    const gboolean keeps_ids = picture->channels == 1 && picture->depth <= 8 &&
                               gst_vops_peer_reads_all_pictures(maker->pad);
    const VopsPixelFormat format = keeps_ids ? VOPS_PIXELS_GREY8 : pick_format(maker->pad, picture);
    *caps = video_caps(format);
    gst_caps_set_simple(*caps, "width", G_TYPE_INT, picture->width, "height", G_TYPE_INT,
                        picture->height, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    const gsize row_bytes = picture->width * vops_pixel_format_bytes(format);
    const gsize stride = GST_ROUND_UP_4(row_bytes);
    g_autoptr(GstBuffer) buffer =
        gst_vops_frame_pool_acquire(&maker->pool, stride * picture->height, error);
    if (!buffer)
        return NULL;
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    const gboolean is_decoded =
        keeps_ids
            ? vops_picture_decode(picture, map.data, stride, maker->scratch, error)
            : vops_picture_decode_as(picture, format, map.data, stride, maker->scratch, error);
    for (int y = 0; is_decoded && y < picture->height; y++)
        memset(map.data + y * stride + row_bytes, 0, stride - row_bytes);
    gst_buffer_unmap(buffer, &map);
    return is_decoded ? g_steal_pointer(&buffer) : NULL;
}

static GstBuffer *decode_tensor(GstVopsFrameMaker *maker, const VopsPicture *picture,
                                GstCaps **caps, GError **error)
{
    static const char *const types[] = {[VOPS_PICTURE_UINT8] = "uint8",
                                        [VOPS_PICTURE_UINT16] = "uint16",
                                        [VOPS_PICTURE_INT32] = "int32",
                                        [VOPS_PICTURE_FLOAT32] = "float32"};
    *caps = tensor_caps(types[picture->sample],
                        (int[]){1, picture->height, picture->width, picture->channels}, 4);
    gst_caps_set_simple(*caps, "layout", G_TYPE_STRING, "hwc", NULL);
    guint8 *samples = vops_picture_decode_new(picture, maker->scratch, error);
    return samples
               ? gst_buffer_new_wrapped(samples, vops_picture_row_bytes(picture) * picture->height)
               : NULL;
}

GstBuffer *gst_vops_frame_from_file(GstVopsFrameMaker *maker, GBytes *file, GstCaps **caps,
                                    GError **error)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(file, &size);
    const VopsFileKind kind = vops_file_kind_by_content(data, size);
    if (vops_file_kind_is_array(kind)) {
        g_autoptr(GBytes) array =
            kind == VOPS_FILE_NPZ ? vops_npz_unpack(data, size, error) : g_bytes_ref(file);
        return array ? read_array(maker->pad, array, caps, error) : NULL;
    }
    if (kind == VOPS_FILE_NIFTI) {
        *caps = gst_caps_new_empty_simple(VOPS_NIFTI_CAPS);
        return gst_buffer_new_wrapped_bytes(file);
    }
    if (kind == VOPS_FILE_OTHER || !vops_file_is_whole(data, size)) {
        GST_VOPS_SET_ERROR(error, STREAM, DECODE, "it is cut short, with no end marker");
        return NULL;
    }
    /* labeldec gets the file itself, which tells it more, unless the picture has to be turned. */
    const gboolean decodes =
        maker->decodes && (!gst_vops_peer_reads_all_pictures(maker->pad) ||
                           (maker->exif == VOPS_EXIF_APPLY &&
                            vops_exif_orientation(data, size) != VOPS_EXIF_UPRIGHT));
    /* Stock decoders end the stream quietly at a damaged file, or take only its first page. PNG and
     * JPEG have had their check by the end marker. */
    const gboolean needs_header = decodes || (kind != VOPS_FILE_PNG && kind != VOPS_FILE_JPEG);
    VopsPicture picture;
    if (needs_header && !vops_picture_open(&picture, data, size, maker->exif, error))
        return NULL;
    if (!decodes) {
        *caps = gst_caps_new_empty_simple(vops_file_kind_media_type(kind));
        return gst_buffer_new_wrapped_bytes(file);
    }
    return vops_picture_is_viewable(&picture) ? decode_video(maker, &picture, caps, error)
                                              : decode_tensor(maker, &picture, caps, error);
}

GstBuffer *gst_vops_frame_from_piece(GstVopsFrameMaker *maker, const VopsPicture *piece,
                                     GstCaps **caps, GError **error)
{
    return piece->sample == VOPS_PICTURE_UINT8 ? decode_video(maker, piece, caps, error)
                                               : decode_tensor(maker, piece, caps, error);
}
