/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/tensorforms.h"

#include "frame/flexible.h"

GstCaps *gst_vops_tensor_forms_adapt(GstPad *sink, GstVopsTypeChoice choose,
                                     const GstStructure *fields, GstVopsTypeChange *types)
{
    GstStructure *adapted = gst_vops_tensor_caps_plural(fields);
    *types = (GstVopsTypeChange){0};
    GstVopsTensorType given;
    if (choose && gst_vops_tensor_parse_type(&given, adapted, NULL)) {
        *types = (GstVopsTypeChange){given, choose(GST_OBJECT_PARENT(sink), given, adapted)};
        gst_structure_set(adapted, "types", G_TYPE_STRING, gst_vops_tensor_type_name(types->chosen),
                          NULL);
    }
    return gst_caps_new_full(adapted, NULL);
}

static gboolean has_tensors(const GstCaps *caps)
{
    for (guint i = 0; i < gst_caps_get_size(caps); i++)
        if (gst_vops_caps_are_tensor(gst_caps_get_structure(caps, i)))
            return TRUE;
    return FALSE;
}

/* Static caps of the sample types that are converted, or of those that are not. */
static GstCaps *caps_of_types(GstPad *sink, GstVopsTypeChoice choose, gboolean converted)
{
    g_auto(GValue) names = G_VALUE_INIT;
    gst_value_list_init(&names, GST_VOPS_TENSOR_TYPES);
    for (GstVopsTensorType type = 0; type < GST_VOPS_TENSOR_TYPES; type++) {
        const gboolean stays = !choose || choose(GST_OBJECT_PARENT(sink), type, NULL) == type;
        if (stays == converted)
            continue;
        GValue name = G_VALUE_INIT;
        g_value_set_static_string(g_value_init(&name, G_TYPE_STRING),
                                  gst_vops_tensor_type_name(type));
        gst_value_list_append_and_take_value(&names, &name);
    }
    if (gst_value_list_get_size(&names) == 0)
        return gst_caps_new_empty();
    GstCaps *caps = gst_caps_from_string(GST_VOPS_TENSOR_CAPS("uint8"));
    gst_caps_set_value(caps, "types", &names);
    return caps;
}

static GstCaps *adapted_forms(GstPad *sink, GstVopsTypeChoice choose)
{
    GstCaps *caps = caps_of_types(sink, choose, TRUE);
    gst_caps_append(caps, gst_caps_from_string(GST_VOPS_OTHER_TENSOR_FORMS));
    return caps;
}

/* The element may answer with its template, which also has the forms that need adapting. */
static GstCaps *ask_element(GstPad *sink, GstVopsTypeChoice choose, GstCaps *filter)
{
    g_autoptr(GstQuery) query = gst_query_new_caps(filter);
    GstCaps *answer = NULL;
    if (GST_PAD_QUERYFUNC(sink)(sink, GST_OBJECT_PARENT(sink), query))
        gst_query_parse_caps_result(query, &answer);
    GstCaps *taken = gst_caps_new_empty();
    g_autoptr(GstCaps) plain = caps_of_types(sink, choose, FALSE);
    for (guint i = 0; answer && i < gst_caps_get_size(answer); i++) {
        g_autoptr(GstCaps) one = gst_caps_copy_nth(answer, i);
        gst_caps_append(taken, has_tensors(one)
                                   ? gst_caps_intersect_full(one, plain, GST_CAPS_INTERSECT_FIRST)
                                   : gst_caps_ref(one));
    }
    return taken;
}

static gboolean takes_tensors(GstPad *sink, GstVopsTypeChoice choose)
{
    g_autoptr(GstCaps) all = ask_element(sink, choose, NULL);
    return has_tensors(all);
}

/* A neighbour that can send what the element takes as it is hears of nothing else. Otherwise
 * regionresize, for one, would make floats of a mask, only for them to be converted back. */
static void answer_caps(GstPad *sink, GstVopsTypeChoice choose, GstQuery *query)
{
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) answer = ask_element(sink, choose, filter);
    if (!filter && has_tensors(answer)) {
        answer = gst_caps_merge(answer, adapted_forms(sink, choose));
    } else if (filter && gst_caps_is_empty(answer) && has_tensors(filter) &&
               takes_tensors(sink, choose)) {
        g_autoptr(GstCaps) forms = adapted_forms(sink, choose);
        gst_caps_take(&answer, gst_caps_intersect_full(filter, forms, GST_CAPS_INTERSECT_FIRST));
    }
    gst_query_set_caps_result(query, answer);
}

/* Gives FALSE if the caps are not a tensor's, and the element must answer. */
static gboolean answer_accept_caps(GstPad *sink, GstVopsTypeChoice choose, GstQuery *query)
{
    GstCaps *caps;
    gst_query_parse_accept_caps(query, &caps);
    if (!gst_caps_is_fixed(caps) || !has_tensors(caps))
        return FALSE;
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    gboolean is_accepted = FALSE;
    if (gst_vops_caps_are_flexible(fields)) {
        is_accepted = takes_tensors(sink, choose);
    } else {
        g_autoptr(GstCaps) adapted =
            gst_vops_tensor_forms_adapt(sink, choose, fields, &(GstVopsTypeChange){0});
        g_autoptr(GstQuery) inner = gst_query_new_accept_caps(adapted);
        if (GST_PAD_QUERYFUNC(sink)(sink, GST_OBJECT_PARENT(sink), inner))
            gst_query_parse_accept_caps_result(inner, &is_accepted);
    }
    gst_query_set_accept_caps_result(query, is_accepted);
    return TRUE;
}

/* The element's own question, of what upstream can send. If that needs adapting, the answer is any
 * tensor that the element takes as it is. */
static gboolean answer_for_upstream(GstPad *sink, GstVopsTypeChoice choose, GstQuery *query)
{
    GstCaps *filter;
    g_autoptr(GstPad) peer = gst_pad_get_peer(sink);
    if (!peer)
        return FALSE;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) answer = gst_pad_query_caps(peer, filter);
    const gboolean may_be_adapted =
        gst_caps_is_empty(answer) ? filter && has_tensors(filter) : has_tensors(answer);
    g_autoptr(GstCaps) all = may_be_adapted ? gst_pad_query_caps(peer, NULL) : NULL;
    g_autoptr(GstCaps) forms = may_be_adapted ? adapted_forms(sink, choose) : NULL;
    if (may_be_adapted && gst_caps_can_intersect(all, forms)) {
        g_autoptr(GstCaps) plain = caps_of_types(sink, choose, FALSE);
        answer = gst_caps_merge(
            answer, filter ? gst_caps_intersect_full(filter, plain, GST_CAPS_INTERSECT_FIRST)
                           : gst_caps_ref(plain));
    }
    gst_query_set_caps_result(query, answer);
    return TRUE;
}

gboolean gst_vops_tensor_forms_answer(GstPad *sink, GstVopsTypeChoice choose, GstQuery *query,
                                      gboolean goes_upstream)
{
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS)
        return !goes_upstream && answer_accept_caps(sink, choose, query);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
        return FALSE;
    if (goes_upstream)
        return answer_for_upstream(sink, choose, query);
    answer_caps(sink, choose, query);
    return TRUE;
}
