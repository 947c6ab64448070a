/* One box, as files and metas give it. */
#pragma once

#include <glib.h>
#include <math.h>

#define VOPS_NO_ID G_MININT64

/* A box with nothing said of it yet. */
#define VOPS_BARE_BOX ((VopsBox){.confidence = NAN, .id = VOPS_NO_ID})

typedef struct VopsBox {
    double x, y, width, height; /* half-open, in pixels */
    double confidence;          /* NaN = none */
    gint64 id;                  /* or VOPS_NO_ID */
    GQuark label;               /* 0 = none */
    guint16 instance;           /* its value in the frame's instance mask; 0 = none */
    guint16 is_crowd;           /* it holds many objects, as COCO marks it */
} VopsBox;
