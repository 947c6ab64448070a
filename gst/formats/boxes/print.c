#include "formats/boxes/print.h"

#include "util/printnumber.h"

enum {
    PIXEL_DECIMALS = 4,
    CONFIDENCE_DECIMALS = 6,
    SHARE_DECIMALS = 8,
};

static void print_int(GString *out, const char *before, gint64 value)
{
    g_string_append(out, before);
    vops_print_int(out, value);
}

static void print_fixed(GString *out, const char *before, double value, int decimals)
{
    g_string_append(out, before);
    vops_print_fixed(out, value, decimals, "");
}

static void print_string(GString *out, const char *before, const char *text)
{
    g_string_append(out, before);
    vops_print_json_string(out, text);
}

/* With a point even when it is whole, so that typed readers see one type in the column. */
static void print_coordinate(GString *out, const char *before, double value)
{
    g_string_append(out, before);
    const gsize start = out->len;
    vops_print_fixed(out, value, PIXEL_DECIMALS, "null");
    if (!strpbrk(out->str + start, ".en"))
        g_string_append(out, ".0");
}

static void print_sides(GString *out, const char *before, const VopsBox *box)
{
    print_fixed(out, before, box->x, PIXEL_DECIMALS);
    print_fixed(out, ",", box->y, PIXEL_DECIMALS);
    print_fixed(out, ",", box->width, PIXEL_DECIMALS);
    print_fixed(out, ",", box->height, PIXEL_DECIMALS);
}

static void print_json_box(GString *out, const VopsBox *box)
{
    print_coordinate(out, "{\"x\":", box->x);
    print_coordinate(out, ",\"y\":", box->y);
    print_coordinate(out, ",\"w\":", box->width);
    print_coordinate(out, ",\"h\":", box->height);
    if (box->label)
        print_string(out, ",\"label\":", g_quark_to_string(box->label));
    if (box->id != VOPS_NO_ID)
        print_int(out, ",\"id\":", box->id);
    if (isfinite(box->confidence))
        print_fixed(out, ",\"confidence\":", box->confidence, CONFIDENCE_DECIMALS);
    g_string_append_c(out, '}');
}

void vops_print_jsonl_frame(GString *out, const VopsLoggedFrame *frame)
{
    print_int(out, "{\"format\":1,\"frame\":", (gint64)frame->number);
    if (frame->pts == G_MAXUINT64)
        g_string_append(out, ",\"pts\":null");
    else
        print_int(out, ",\"pts\":", (gint64)frame->pts);
    if (frame->name)
        print_string(out, ",\"name\":", frame->name);
    print_int(out, ",\"width\":", frame->width);
    print_int(out, ",\"height\":", frame->height);
    g_string_append(out, ",\"rois\":[");
    for (guint i = 0; i < frame->n_boxes; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        print_json_box(out, &frame->boxes[i]);
    }
    g_string_append(out, "]}\n");
}

void vops_print_csv_frame(GString *out, const VopsLoggedFrame *frame)
{
    g_autoptr(GString) start = g_string_new(NULL);
    print_int(start, "", (gint64)frame->number);
    g_string_append_c(start, ',');
    if (frame->pts != G_MAXUINT64)
        vops_print_int(start, (gint64)frame->pts);
    g_string_append_c(start, ',');
    vops_print_csv_string(start, frame->name ? frame->name : "");
    g_string_append_c(start, ',');
    for (const VopsBox *box = frame->boxes; box != frame->boxes + frame->n_boxes; box++) {
        print_sides(out, start->str, box);
        g_string_append_c(out, ',');
        if (box->label)
            vops_print_csv_string(out, g_quark_to_string(box->label));
        g_string_append_c(out, ',');
        if (box->id != VOPS_NO_ID)
            vops_print_int(out, box->id);
        print_fixed(out, ",", box->confidence, CONFIDENCE_DECIMALS);
        g_string_append_c(out, '\n');
    }
}

void vops_print_mot_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box,
                        int class_number)
{
    print_int(out, "", (gint64)frame->number + 1);
    print_int(out, ",", box->id == VOPS_NO_ID ? -1 : box->id);
    print_sides(out, ",", box);
    print_fixed(out, ",", isfinite(box->confidence) ? box->confidence : -1, CONFIDENCE_DECIMALS);
    print_int(out, ",", class_number);
    g_string_append(out, ",-1,-1\n");
}

void vops_print_yolo_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box,
                         int class_number)
{
    const double left = MAX(box->x / frame->width, 0), top = MAX(box->y / frame->height, 0);
    const double right = MIN((box->x + box->width) / frame->width, 1);
    const double bottom = MIN((box->y + box->height) / frame->height, 1);
    if (right <= left || bottom <= top)
        return;
    print_int(out, "", class_number);
    print_fixed(out, " ", (left + right) / 2, SHARE_DECIMALS);
    print_fixed(out, " ", (top + bottom) / 2, SHARE_DECIMALS);
    print_fixed(out, " ", right - left, SHARE_DECIMALS);
    print_fixed(out, " ", bottom - top, SHARE_DECIMALS);
    if (isfinite(box->confidence))
        print_fixed(out, " ", box->confidence, CONFIDENCE_DECIMALS);
    g_string_append_c(out, '\n');
}

void vops_print_coco_image(GString *out, const VopsLoggedFrame *frame, const char *file_name)
{
    print_int(out, "{\"id\":", (gint64)frame->place + 1);
    print_string(out, ",\"file_name\":", file_name);
    print_int(out, ",\"width\":", frame->width);
    print_int(out, ",\"height\":", frame->height);
    g_string_append_c(out, '}');
}

static void print_coco_mask(GString *out, const VopsLoggedFrame *frame, const GArray *runs)
{
    gint64 area = 0;
    for (guint i = 1; i < runs->len; i += 2)
        area += g_array_index(runs, guint32, i);
    print_int(out, ",\"area\":", area);
    print_int(out, ",\"segmentation\":{\"size\":[", frame->height);
    print_int(out, ",", frame->width);
    g_autofree char *counts = vops_runs_encode(runs);
    print_string(out, "],\"counts\":", counts);
    g_string_append_c(out, '}');
}

void vops_print_coco_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box, gint64 id,
                         int class_number, const GArray *runs)
{
    print_int(out, "{\"id\":", id);
    print_int(out, ",\"image_id\":", (gint64)frame->place + 1);
    print_int(out, ",\"category_id\":", class_number);
    print_sides(out, ",\"bbox\":[", box);
    print_int(out, "],\"iscrowd\":", box->is_crowd);
    if (box->id != VOPS_NO_ID)
        print_int(out, ",\"track_id\":", box->id);
    if (isfinite(box->confidence))
        print_fixed(out, ",\"score\":", box->confidence, CONFIDENCE_DECIMALS);
    if (runs)
        print_coco_mask(out, frame, runs);
    else
        print_coordinate(out, ",\"area\":", box->width * box->height);
    g_string_append_c(out, '}');
}
