/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/spans.h"

#include "model/pixels.h"

#define SPAN(spans, index) g_array_index(spans, VopsSpan, index)

GArray *vops_spans_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(VopsSpan));
}

static void add_span(GArray *spans, VopsSpan span)
{
    if (span.left < span.right)
        g_array_append_val(spans, span);
}

static int compare_spans(gconstpointer first, gconstpointer second)
{
    const VopsSpan *a = first, *b = second;
    return a->y != b->y ? a->y - b->y : a->left - b->left;
}

static gboolean are_sorted(const VopsSpan *spans, guint count)
{
    for (guint i = 1; i < count; i++)
        if (compare_spans(&spans[i - 1], &spans[i]) > 0)
            return FALSE;
    return TRUE;
}

/* Most rows have a few spans, for which calling qsort costs more than the sorting. */
static void sort_row(VopsSpan *spans, guint count)
{
    if (count > 32) {
        qsort(spans, count, sizeof *spans, compare_spans);
        return;
    }
    for (guint i = 1; i < count; i++) {
        const VopsSpan span = spans[i];
        guint place = i;
        for (; place > 0 && spans[place - 1].left > span.left; place--)
            spans[place] = spans[place - 1];
        spans[place] = span;
    }
}

/* The spans are first dealt out to their rows. */
static void sort_spans(GArray *array)
{
    VopsSpan *spans = (VopsSpan *)array->data;
    if (are_sorted(spans, array->len))
        return;
    int top = G_MAXINT, bottom = G_MININT;
    for (guint i = 0; i < array->len; i++) {
        top = MIN(top, spans[i].y);
        bottom = MAX(bottom, spans[i].y);
    }
    const int rows = bottom + 1 - top;
    guint *places = g_new0(guint, rows + 1);
    for (guint i = 0; i < array->len; i++)
        places[spans[i].y - top + 1]++;
    for (int row = 1; row < rows; row++)
        places[row] += places[row - 1];
    VopsSpan *unsorted = g_memdup2(spans, array->len * sizeof *spans);
    for (guint i = 0; i < array->len; i++)
        spans[places[unsorted[i].y - top]++] = unsorted[i];
    guint first = 0;
    for (int row = 0; row < rows; first = places[row++])
        sort_row(spans + first, places[row] - first);
    g_free(unsorted);
    g_free(places);
}

void vops_spans_tidy(GArray *spans)
{
    sort_spans(spans);
    guint kept = 0;
    for (guint i = 0; i < spans->len; i++) {
        const VopsSpan span = SPAN(spans, i);
        VopsSpan *last = kept > 0 ? &SPAN(spans, kept - 1) : NULL;
        if (last && last->y == span.y && last->right >= span.left)
            last->right = MAX(last->right, span.right);
        else
            SPAN(spans, kept++) = span;
    }
    g_array_set_size(spans, kept);
}

void vops_spans_add_rect(GArray *spans, VopsRect rect)
{
    const guint first = spans->len, count = rect.width > 0 ? rect.height : 0;
    g_array_set_size(spans, first + count);
    for (guint i = 0; i < count; i++)
        SPAN(spans, first + i) = (VopsSpan){rect.y + (int)i, rect.x, rect.x + rect.width};
}

/* Notes where the edge crosses the centre line of each row, in the left of a span. An edge is
 * always followed downwards, so that its two polygons round it alike. */
static void add_crossings(GArray *crossings, VopsPoint a, VopsPoint b, VopsRect frame)
{
    const VopsPoint top = a.y < b.y ? a : b, bottom = a.y < b.y ? b : a;
    const int end = vops_first_pixel(bottom.y, frame.y, frame.y + frame.height);
    for (int y = vops_first_pixel(top.y, frame.y, frame.y + frame.height); y < end; y++) {
        const double x = top.x + (y + 0.5 - top.y) * (bottom.x - top.x) / (bottom.y - top.y);
        const VopsSpan crossing = {y, .left = vops_first_pixel(x, frame.x, frame.x + frame.width)};
        g_array_append_val(crossings, crossing);
    }
}

void vops_spans_add_polygon(GArray *spans, const VopsPoint *points, guint count, VopsRect frame)
{
    g_autoptr(GArray) crossings = vops_spans_new();
    for (guint i = 0; i < count; i++)
        add_crossings(crossings, points[i], points[(i + 1) % count], frame);
    sort_spans(crossings);
    for (guint i = 0; i + 1 < crossings->len; i += 2) {
        const VopsSpan entry = SPAN(crossings, i);
        add_span(spans, (VopsSpan){entry.y, entry.left, SPAN(crossings, i + 1).left});
    }
}

GArray *vops_spans_subsample(const GArray *spans, int subsampling_x, int subsampling_y)
{
    GArray *samples = g_array_sized_new(FALSE, FALSE, sizeof(VopsSpan), spans->len);
    g_array_set_size(samples, spans->len);
    guint count = 0;
    for (guint i = 0; i < spans->len; i++) {
        const VopsSpan span = SPAN(spans, i);
        const VopsRect part = vops_rect_samples(
            (VopsRect){span.left, span.y, span.right - span.left, 1}, subsampling_x, subsampling_y);
        const VopsSpan next = {part.y, part.x, part.x + part.width};
        /* Two rows of a simple shape overlap, and joining them here saves the sorting. */
        VopsSpan *last = count > 0 ? &SPAN(samples, count - 1) : NULL;
        if (last && last->y == next.y && last->left <= next.right && next.left <= last->right)
            *last = (VopsSpan){next.y, MIN(last->left, next.left), MAX(last->right, next.right)};
        else
            SPAN(samples, count++) = next;
    }
    vops_spans_tidy(g_array_set_size(samples, count));
    return samples;
}

GArray *vops_spans_invert(const GArray *spans, int width, int height)
{
    GArray *others = vops_spans_new();
    guint next = 0;
    for (int y = 0; y < height; y++) {
        int left = 0;
        for (; next < spans->len && SPAN(spans, next).y == y; left = SPAN(spans, next++).right)
            add_span(others, (VopsSpan){y, left, SPAN(spans, next).left});
        add_span(others, (VopsSpan){y, left, width});
    }
    return others;
}

GArray *vops_spans_to_rects(const GArray *spans)
{
    GArray *rects = g_array_new(FALSE, FALSE, sizeof(VopsRect));
    guint *rect_of = g_new(guint, spans->len);
    guint above = 0;
    for (guint i = 0; i < spans->len; i++) {
        const VopsSpan span = SPAN(spans, i), wanted = {span.y - 1, span.left, span.right};
        while (compare_spans(&SPAN(spans, above), &wanted) < 0)
            above++;
        if (above < i && memcmp(&SPAN(spans, above), &wanted, sizeof wanted) == 0) {
            rect_of[i] = rect_of[above];
            g_array_index(rects, VopsRect, rect_of[i]).height++;
        } else {
            rect_of[i] = rects->len;
            g_array_append_vals(rects, &(VopsRect){span.left, span.y, span.right - span.left, 1},
                                1);
        }
    }
    g_free(rect_of);
    return rects;
}

VopsRect vops_spans_bounds(const GArray *spans)
{
    if (spans->len == 0)
        return (VopsRect){0};
    int left = G_MAXINT, right = 0;
    for (guint i = 0; i < spans->len; i++) {
        left = MIN(left, SPAN(spans, i).left);
        right = MAX(right, SPAN(spans, i).right);
    }
    const int top = SPAN(spans, 0).y;
    return (VopsRect){left, top, right - left, SPAN(spans, spans->len - 1).y + 1 - top};
}

int vops_spans_area(const GArray *spans)
{
    int area = 0;
    for (guint i = 0; i < spans->len; i++)
        area += SPAN(spans, i).right - SPAN(spans, i).left;
    return area;
}

static int compare_pixel_with_span(const void *key, const void *item)
{
    const VopsSpan *pixel = key, *span = item;
    return pixel->y != span->y ? pixel->y - span->y
                               : (pixel->left >= span->right) - (pixel->left < span->left);
}

gboolean vops_spans_contain(const GArray *spans, int x, int y)
{
    return spans->len > 0 && bsearch(&(VopsSpan){y, x, x + 1}, spans->data, spans->len,
                                     sizeof(VopsSpan), compare_pixel_with_span);
}

/* Which of so many samples, stretched over a length, lies at the centre of a pixel. */
static int sample_at(int pixel, int samples, int length)
{
    return samples == length ? pixel
                             : (int)((2 * (gint64)pixel + 1) * samples / (2 * (gint64)length));
}

VopsIdRuns vops_id_runs(const VopsImage *ids, VopsRect area, VopsSpan span)
{
    const VopsRect part =
        vops_rect_intersect((VopsRect){span.left, span.y, span.right - span.left, 1}, area);
    if (part.width == 0 || part.height == 0)
        return (VopsIdRuns){0};
    const int row = sample_at(span.y - area.y, ids->shape.height, area.height);
    return (VopsIdRuns){.span = {span.y, part.x, part.x},
                        .ids = ids,
                        .row = vops_id_row(ids, row),
                        .area = area,
                        .right = part.x + part.width};
}

/* The first sample after x, up to end, that differs from it. Runs are long, so eight bytes are
 * compared at a time. */
static int end_of_run(const VopsImage *ids, const guint8 *row, int x, int end, guint id)
{
    const int size = ids->shape.type == VOPS_U8 ? 1 : 2, step = size == 1 ? 8 : 4;
    const guint64 all_alike = id * (size == 1 ? 0x0101010101010101U : 0x0001000100010001U);
    while (x + step <= end && memcmp(row + (gsize)x * size, &all_alike, sizeof all_alike) == 0)
        x += step;
    while (x < end && vops_id_in_row(ids, row, x) == id)
        x++;
    return x;
}

gboolean vops_id_runs_next(VopsIdRuns *runs)
{
    const int left = runs->span.right;
    if (left >= runs->right)
        return FALSE;
    const VopsRect area = runs->area;
    const int samples = runs->ids->shape.width;
    const int first = sample_at(left - area.x, samples, area.width);
    const int last = sample_at(runs->right - 1 - area.x, samples, area.width);
    runs->id = vops_id_in_row(runs->ids, runs->row, first);
    const int end = end_of_run(runs->ids, runs->row, first, last + 1, runs->id);
    const int right = samples == area.width ? end : vops_cell_edge(end, samples, area.width);
    runs->span.left = left;
    runs->span.right = MIN(area.x + right, runs->right);
    return TRUE;
}
