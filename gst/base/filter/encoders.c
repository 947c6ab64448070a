/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/encoders.h"

#include <gst/video/gstvideoaggregator.h>

enum {
    MOST_HOPS = 32, /* ends the search in a pipeline that has a loop */
};

static gboolean makes_even_sizes(GstElement *element)
{
    static GstStaticCaps codecs = GST_STATIC_CAPS("video/x-h264; video/x-h265");
    GstPadTemplate *template = gst_element_get_pad_template(element, "src");
    g_autoptr(GstCaps) coded = gst_static_caps_get(&codecs);
    return template && gst_caps_is_subset(GST_PAD_TEMPLATE_CAPS(template), coded);
}

static gboolean fixes_size(GstPad *sink)
{
    g_autoptr(GstCaps) caps = gst_pad_query_caps(sink, NULL);
    const GstStructure *first = gst_caps_get_size(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    return first && gst_structure_has_field_typed(first, "width", G_TYPE_INT) &&
           gst_structure_has_field_typed(first, "height", G_TYPE_INT);
}

/* Stops at a mixer, which has a size of its own. Gives TRUE to end gst_pad_forward. */
static gboolean search(GstPad *src, gpointer hops_left)
{
    g_autoptr(GstPad) sink = gst_pad_get_peer(src);
    if (!sink || !hops_left || fixes_size(sink))
        return FALSE;
    g_autoptr(GstElement) element = gst_pad_get_parent_element(sink);
    if (element && makes_even_sizes(element))
        return TRUE;
    return !GST_IS_VIDEO_AGGREGATOR(element) &&
           gst_pad_forward(sink, search, GINT_TO_POINTER(GPOINTER_TO_INT(hops_left) - 1));
}

gboolean gst_vops_feeds_encoder_of_even_sizes(GstPad *src)
{
    return search(src, GINT_TO_POINTER(MOST_HOPS));
}
