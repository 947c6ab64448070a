/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an array of boxes to rectangles of whole pixels. */
#include "extension.h"

/* Far outside any image, and small enough that a box's width fits an int. */
#define FARTHEST_EDGE (1 << 29)

typedef struct Edges {
    double left, top, right, bottom;
} Edges;

static Edges edges_of(const PixelBoxes *boxes, int index, BoxFormat format)
{
    const size_t size = 4 * (size_t)boxes->buffer.itemsize;
    const char *row = (const char *)boxes->buffer.buf + index * size;
    double box[4];
    if (size == sizeof box) {
        memcpy(box, row, sizeof box);
    } else {
        float narrow[4];
        memcpy(narrow, row, sizeof narrow);
        for (int i = 0; i < 4; i++)
            box[i] = narrow[i];
    }
    switch (format) {
    case BOX_XYWH:
        return (Edges){box[0], box[1], box[0] + box[2], box[1] + box[3]};
    case BOX_CXCYWH:
        return (Edges){box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2,
                       box[1] + box[3] / 2};
    case BOX_YXYX:
        return (Edges){box[1], box[0], box[3], box[2]};
    default:
        return (Edges){box[0], box[1], box[2], box[3]};
    }
}

/* The first pixel whose centre is at or past the edge. */
static int first_pixel(double edge)
{
    const double centre = Py_MAX(Py_MIN(edge, FARTHEST_EDGE), -FARTHEST_EDGE) - 0.5;
    const int whole = (int)centre;
    return whole + (whole < centre);
}

static bool refuse(int index)
{
    PyErr_Format(PyExc_ValueError,
                 "box %d has a negative size, or a number that is not finite. "
                 "Check that box_format describes the boxes",
                 index);
    return false;
}

static bool convert(PixelBoxes *boxes, BoxFormat format)
{
    boxes->rects = boxes->converted = malloc(sizeof(VopsRect) * Py_MAX(boxes->count, 1));
    if (!boxes->converted) {
        PyErr_NoMemory();
        return false;
    }
    for (int i = 0; i < boxes->count; i++) {
        const Edges box = edges_of(boxes, i, format);
        const double width = box.right - box.left, height = box.bottom - box.top;
        if (!(width >= 0 && height >= 0 && isfinite(width + height)))
            return refuse(i);
        const int x = first_pixel(box.left), y = first_pixel(box.top);
        boxes->converted[i] =
            (VopsRect){x, y, first_pixel(box.right) - x, first_pixel(box.bottom) - y};
    }
    return true;
}

static bool check_sizes(const PixelBoxes *boxes)
{
    for (int i = 0; i < boxes->count; i++)
        if ((boxes->rects[i].width | boxes->rects[i].height) < 0)
            return refuse(i);
    return true;
}

bool pixel_boxes_init(PixelBoxes *boxes, PyObject *array, BoxFormat format)
{
    *boxes = (PixelBoxes){0};
    if (PyObject_GetBuffer(array, &boxes->buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0)
        return false;
    const Py_ssize_t count = boxes->buffer.len / boxes->buffer.itemsize / 4;
    boxes->count = (int)Py_MIN(count, INT_MAX);
    boxes->rects = boxes->buffer.buf;
    if (strpbrk(boxes->buffer.format, "fd") ? convert(boxes, format) : check_sizes(boxes))
        return true;
    pixel_boxes_clear(boxes);
    return false;
}

void pixel_boxes_widen(PixelBoxes *boxes, BoxFormat format)
{
    for (int i = 0; i < boxes->count; i++) {
        const Edges box = edges_of(boxes, i, format);
        VopsRect *rect = &boxes->converted[i];
        if (rect->width == 0)
            *rect = (VopsRect){rect->x - (box.left < rect->x), rect->y, 1, rect->height};
        if (rect->height == 0)
            *rect = (VopsRect){rect->x, rect->y - (box.top < rect->y), rect->width, 1};
    }
}

void pixel_boxes_clear(PixelBoxes *boxes)
{
    free(boxes->converted);
    PyBuffer_Release(&boxes->buffer);
}
