/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/labeldec/warnings.h"

#include "model/blendcheck.h"
#include "util/error.h"

static void check_colors(gpointer element, const VopsClasses *classes)
{
    const VopsLabelColor *colors = (const VopsLabelColor *)classes->colors->data;
    for (guint i = 0; i < MIN(classes->colors->len, VOPS_MAX_CHANNELS); i++)
        for (guint earlier = 0; earlier < i; earlier++)
            if (colors[i].rgb == colors[earlier].rgb && colors[i].id != colors[earlier].id) {
                gst_vops_warn(
                    element,
                    "the classes %d and %d have the same colour, so that colour is read as %d",
                    colors[earlier].id, colors[i].id, colors[earlier].id);
                return;
            }
}

static gboolean is_new(gboolean *met, gboolean is_found)
{
    const gboolean was_met = *met;
    *met |= is_found;
    return is_found && !was_met;
}

static void warn_of_floats(gpointer element, GstVopsFindings *met, GstVopsFindings findings,
                           const char *frame)
{
    if (is_new(&met->cut_probabilities, findings.cut_probabilities))
        gst_vops_warn(element, "the single channel of floats is thresholded at 0, but none of its "
                               "values is negative; for probabilities set threshold=0.5");
    if (is_new(&met->cut_whole_numbers, findings.cut_whole_numbers))
        gst_vops_warn(
            element,
            "%s: the floats are whole numbers, but some are outside 0 to 65535, so they are "
            "treated as logits and thresholded at 0. If they are logits, set threshold=0. If they "
            "are ids, give each negative one a rule, as in map=\"-1=255\"",
            frame);
}

static void warn_of_shades(gpointer element, GstVopsFindings *met, GstVopsFindings findings,
                           const char *frame)
{
    const gboolean was_mixed = met->cut_shades && met->kept_ones;
    met->cut_shades |= findings.cut_shades;
    met->kept_ones |= findings.kept_ones;
    if (met->cut_shades && met->kept_ones && !was_mixed)
        gst_vops_warn(element,
                      "%s: the threshold is applied to only some masks. The others hold only 0 and "
                      "1, and are taken to be binary already",
                      frame);
    if (is_new(&met->cut_all_away, findings.cut_all_away && !met->cut_shades))
        gst_vops_warn(element,
                      "%s: no value of the mask is above the threshold, so all of it becomes "
                      "background; a mask of ids needs no threshold",
                      frame);
}

void gst_vops_findings_warn(gpointer element, GstVopsFindings *met, GstVopsFindings findings,
                            const VopsClasses *classes, const char *frame)
{
    if (is_new(&met->colors, findings.colors))
        check_colors(element, classes);
    if (is_new(&met->blended, findings.blended))
        gst_vops_warn(element, "%s: the mask " VOPS_BLEND_ADVICE, frame);
    if (findings.doubt && !met->doubt) {
        met->doubt = findings.doubt;
        gst_vops_warn(element, "%s: %s", frame, findings.doubt);
    }
    warn_of_floats(element, met, findings, frame);
    warn_of_shades(element, met, findings, frame);
}

static gboolean follow_branch(GstPad *source, gpointer end)
{
    *(char **)end = gst_vops_find_unscored_end(source);
    return *(char **)end != NULL;
}

/* A query would not do, because a tee answers it as soon as one of its branches does. */
char *gst_vops_find_unscored_end(GstPad *source)
{
    g_autoptr(GstPad) sink = gst_pad_get_peer(source);
    if (!sink)
        return NULL;
    g_autoptr(GstElement) element = gst_pad_get_parent_element(sink);
    GstElementFactory *factory = element ? gst_element_get_factory(element) : NULL;
    if (factory && g_str_equal(GST_OBJECT_NAME(factory), "segconfmat"))
        return NULL;
    if (element && GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK) && !GST_IS_BIN(element))
        return gst_element_get_name(element);
    char *end = NULL;
    gst_pad_forward(sink, follow_branch, &end);
    return end;
}
