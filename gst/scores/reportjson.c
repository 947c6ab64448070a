/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/reportjson.h"

#include "util/printnumber.h"

GString *vops_report_put_key(GString *out, const char *key)
{
    const char last = out->str[out->len - 1];
    g_string_append_printf(out, "%s\"%s\": ", last == '{' || last == ' ' ? "" : ", ", key);
    return out;
}

void vops_report_put_count(GString *out, const char *key, guint64 count)
{
    vops_print_int(vops_report_put_key(out, key), (gint64)count);
}

void vops_report_put_score(GString *out, const char *key, double score)
{
    vops_print_real(vops_report_put_key(out, key), score, "null");
}

void vops_report_put_exact(GString *out, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(vops_report_put_key(out, key), g_ascii_dtostr(text, sizeof text, value));
}

void vops_report_put_text(GString *out, const char *key, const char *text)
{
    if (text)
        vops_print_json_string(vops_report_put_key(out, key), text);
    else
        g_string_append(vops_report_put_key(out, key), "null");
}

void vops_report_put_counts(GString *out, const guint64 *counts, int length)
{
    g_string_append_c(out, '[');
    for (int i = 0; i < length; i++)
        vops_print_int(g_string_append(out, i ? ", " : ""), (gint64)counts[i]);
    g_string_append_c(out, ']');
}

void vops_report_new_line(GString *out)
{
    g_string_append(out, ",\n ");
}

void vops_report_open_list(GString *out, const char *key)
{
    vops_report_new_line(out);
    g_string_append_c(vops_report_put_key(out, key), '[');
}

GString *vops_report_new_item(GString *out, const char *opening)
{
    g_string_append(out, out->str[out->len - 1] == '[' ? "\n  " : ",\n  ");
    return g_string_append(out, opening);
}

void vops_report_put_sample(GString *out, const char *name, guint64 frames, const GArray *counts)
{
    vops_report_put_text(vops_report_new_item(out, "{"), "name", name);
    vops_report_put_count(out, "frames", frames);
    g_string_append_c(vops_report_put_key(out, "counts"), '[');
    for (guint at = 0; at < counts->len; at++) {
        const VopsClassCount count = g_array_index(counts, VopsClassCount, at);
        vops_report_put_counts(g_string_append(out, at ? ", " : ""),
                               (guint64[]){count.id, count.hits, count.truth, count.pred}, 4);
    }
    g_string_append(out, "]}");
}

/* Sums of such counts cannot overflow. */
#define MOST_PIXELS (G_GINT64_CONSTANT(1) << 53)

void vops_report_require(VopsReportReader *reader, gboolean holds, const char *key)
{
    if (!holds && !reader->fault)
        reader->fault = key;
}

gint64 vops_report_as_integer(VopsReportReader *reader, VopsJson *node, const char *key, gint64 low,
                              gint64 high)
{
    gint64 value;
    const gboolean fits = vops_json_integer(node, &value) && value >= low && value <= high;
    vops_report_require(reader, fits, key);
    return fits ? value : 0;
}

gint64 vops_report_get_integer(VopsReportReader *reader, VopsJson *object, const char *key,
                               gint64 low, gint64 high)
{
    return vops_report_as_integer(reader, vops_json_member(object, key), key, low, high);
}

guint64 vops_report_get_count(VopsReportReader *reader, VopsJson *object, const char *key)
{
    return vops_report_get_integer(reader, object, key, 0, MOST_PIXELS);
}

double vops_report_get_real(VopsReportReader *reader, VopsJson *object, const char *key)
{
    double value = 0;
    vops_report_require(reader, vops_json_number(vops_json_member(object, key), &value), key);
    return value;
}

const char *vops_report_get_text(VopsJson *object, const char *key)
{
    return vops_json_string(vops_json_member(object, key));
}

guint vops_report_length_of(VopsReportReader *reader, VopsJson *list, const char *key)
{
    vops_report_require(reader, vops_json_array(list) != NULL, key);
    return vops_json_length(list);
}

guint64 vops_report_count_at(VopsReportReader *reader, VopsJson *list, guint index, const char *key)
{
    return vops_report_as_integer(reader, vops_json_item(list, index), key, 0, MOST_PIXELS);
}

VopsClassCount vops_report_class_count_at(VopsReportReader *reader, int id, VopsJson *list,
                                          guint index, const char *key)
{
    const VopsClassCount count = {id, vops_report_count_at(reader, list, index, key),
                                  vops_report_count_at(reader, list, index + 1, key),
                                  vops_report_count_at(reader, list, index + 2, key)};
    vops_report_require(reader, count.hits <= MIN(count.truth, count.pred), key);
    return count;
}

GArray *vops_report_get_class_counts(VopsReportReader *reader, VopsJson *sample, int classes)
{
    VopsJson *list = vops_json_member(sample, "counts");
    GArray *counts =
        g_array_set_size(vops_counts_new(), vops_report_length_of(reader, list, "counts"));
    for (guint at = 0; at < counts->len; at++) {
        VopsJson *four = vops_json_item(list, at);
        const gint64 id =
            vops_report_as_integer(reader, vops_json_item(four, 0), "counts", 0, classes - 1);
        g_array_index(counts, VopsClassCount, at) =
            vops_report_class_count_at(reader, (int)id, four, 1, "counts");
    }
    return counts;
}
