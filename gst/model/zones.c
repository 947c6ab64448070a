/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/zones.h"

#include "model/pixels.h"

void vops_zones_init(VopsZones *zones, VopsRect *boxes, guint count)
{
    gint32 *areas = g_new(gint32, count);
    for (guint i = 0; i < count; i++)
        areas[i] = boxes[i].width * boxes[i].height;
    *zones = (VopsZones){count, g_bytes_new_take(boxes, count * sizeof *boxes),
                         .areas = g_bytes_new_take(areas, count * sizeof *areas)};
}

void vops_zones_clear(VopsZones *zones)
{
    g_clear_pointer(&zones->bounds, g_bytes_unref);
    g_clear_pointer(&zones->areas, g_bytes_unref);
    g_clear_pointer(&zones->spans, g_ptr_array_unref);
    zones->count = 0;
}

static void free_spans(gpointer spans)
{
    if (spans)
        g_array_unref(spans);
}

void vops_zones_set_spans(VopsZones *zones, guint index, GArray *spans)
{
    if (!zones->spans) {
        zones->spans = g_ptr_array_new_with_free_func(free_spans);
        g_ptr_array_set_size(zones->spans, (int)zones->count);
    }
    vops_spans_tidy(spans);
    zones->spans->pdata[index] = spans;
    ((VopsRect *)g_bytes_get_data(zones->bounds, NULL))[index] = vops_spans_bounds(spans);
    ((gint32 *)g_bytes_get_data(zones->areas, NULL))[index] = vops_spans_area(spans);
}

const GArray *vops_zones_spans(const VopsZones *zones, guint index)
{
    return zones->spans ? zones->spans->pdata[index] : NULL;
}

VopsZone vops_zones_at(const VopsZones *zones, guint index)
{
    const VopsRect bounds = ((const VopsRect *)g_bytes_get_data(zones->bounds, NULL))[index];
    const GArray *spans = vops_zones_spans(zones, index);
    return (VopsZone){bounds, ((const gint32 *)g_bytes_get_data(zones->areas, NULL))[index],
                      spans ? (int)spans->len : bounds.height, spans};
}

/* Amounts by a number, of which a zone has only a few. */
typedef struct Histogram {
    gint32 *amounts;
    GArray *used; /* of gint32: the numbers whose amount is not 0 */
} Histogram;

static Histogram histogram_new(gsize size)
{
    return (Histogram){g_new0(gint32, size), g_array_new(FALSE, FALSE, sizeof(gint32))};
}

static void histogram_free(Histogram histogram)
{
    g_free(histogram.amounts);
    g_array_unref(histogram.used);
}

static void histogram_add(Histogram histogram, gint32 number, int amount)
{
    if (histogram.amounts[number] == 0)
        g_array_append_val(histogram.used, number);
    histogram.amounts[number] += amount;
}

static int compare_descending(gconstpointer a, gconstpointer b)
{
    return *(const gint32 *)b - *(const gint32 *)a;
}

/* After sorting with compare_descending: takes out the lowest number, or gives FALSE. */
static gboolean histogram_pop(Histogram histogram, gint32 *number, gint32 *amount)
{
    if (histogram.used->len == 0)
        return FALSE;
    *number = g_array_index(histogram.used, gint32, histogram.used->len - 1);
    *amount = histogram.amounts[*number];
    histogram.amounts[*number] = 0;
    g_array_set_size(histogram.used, histogram.used->len - 1);
    return TRUE;
}

void vops_zones_measure_classes(const VopsZones *zones, int item, const VopsImage *ids,
                                VopsRect area, GArray *class_areas)
{
    const Histogram histogram = histogram_new(ids->shape.type == VOPS_U8 ? 1 << 8 : 1 << 16);
    for (guint index = 0; index < zones->count; index++) {
        const VopsZone zone = vops_zones_at(zones, index);
        for (int i = 0; i < zone.n_spans; i++)
            for (VopsIdRuns runs = vops_id_runs(ids, area, vops_zone_span(&zone, i));
                 vops_id_runs_next(&runs);)
                histogram_add(histogram, (gint32)runs.id, runs.span.right - runs.span.left);
        g_array_sort(histogram.used, compare_descending);
        for (VopsClassArea row = {item, .zone = (gint32)index};
             histogram_pop(histogram, &row.id, &row.area);)
            g_array_append_val(class_areas, row);
    }
    histogram_free(histogram);
}

static const char *label_of(const VopsBox *box)
{
    return box->label ? g_quark_to_string(box->label) : "";
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GStrv list_labels(const VopsBox *boxes, guint n_boxes, guint *count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < n_boxes; i++)
        g_hash_table_add(seen, (gpointer)label_of(&boxes[i]));
    g_autofree char **labels = (char **)g_hash_table_get_keys_as_array(seen, count);
    qsort(labels, *count, sizeof *labels, compare_texts);
    return g_strdupv(labels);
}

typedef struct Foot {
    int x, y;
    gint32 label;
} Foot;

static gboolean stands_in(Foot foot, const VopsZone *zone)
{
    const VopsRect box = zone->bounds;
    return foot.x >= box.x && foot.x < box.x + box.width && foot.y >= box.y &&
           foot.y < box.y + box.height &&
           (!zone->spans || vops_spans_contain(zone->spans, foot.x, foot.y));
}

GStrv vops_zones_count_boxes(const VopsZones *zones, const VopsBox *boxes, guint n_boxes,
                             double scale, VopsRect frame, GArray *box_counts)
{
    guint n_labels, n_feet = 0;
    GStrv labels = list_labels(boxes, n_boxes, &n_labels);
    Foot *feet = g_new(Foot, n_boxes);
    for (guint i = 0; i < n_boxes; i++) {
        const VopsRect pixels = vops_box_touched_pixels(&boxes[i], scale, frame);
        const char *text = label_of(&boxes[i]);
        char **label = bsearch(&text, labels, n_labels, sizeof *labels, compare_texts);
        if (pixels.width > 0 && pixels.height > 0)
            feet[n_feet++] = (Foot){pixels.x + pixels.width / 2, pixels.y + pixels.height - 1,
                                    (gint32)(label - labels)};
    }
    const Histogram histogram = histogram_new(n_labels + 1);
    for (guint index = 0; n_feet > 0 && index < zones->count; index++) {
        const VopsZone zone = vops_zones_at(zones, index);
        for (guint i = 0; i < n_feet; i++)
            if (stands_in(feet[i], &zone))
                histogram_add(histogram, feet[i].label, 1);
        g_array_sort(histogram.used, compare_descending);
        for (VopsBoxCount row = {.zone = (gint32)index};
             histogram_pop(histogram, &row.label, &row.count);)
            g_array_append_val(box_counts, row);
    }
    histogram_free(histogram);
    g_free(feet);
    return labels;
}
