/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's properties, from a table, for any parent class.
 *
 * The values live in a plain struct, the element's settings, that is never changed: a setter makes
 * a new copy. The streaming thread adopts the newest copy between two frames, and reads it with no
 * lock. An element calls install in class_init, init in its instance's init, start and stop
 * around streaming, and adopt before each frame. */
#pragma once

#include <gst/gst.h>

#include "util/text.h"

typedef enum GstVopsKind {
    GST_VOPS_BOOLEAN, /* gboolean */
    GST_VOPS_INT,     /* int */
    GST_VOPS_UINT64,  /* guint64; any value */
    GST_VOPS_DOUBLE,  /* double; any finite value if low and high are both 0 */
    GST_VOPS_ENUM,    /* an enum; the first of its values is the default */
    GST_VOPS_TEXT,    /* GstVopsText */
    GST_VOPS_REPORT,  /* read-only, and not in the settings: get gives the value */
} GstVopsKind;

typedef enum GstVopsChange {
    GST_VOPS_LIVE,         /* may change while playing */
    GST_VOPS_CONTROLLABLE, /* likewise, and never changes the caps */
    GST_VOPS_FIXED,        /* a change while playing draws a warning, and the old value stays */
} GstVopsChange;

/* What the element does with the file or folder that a text names. */
typedef enum GstVopsFileRole {
    GST_VOPS_NO_FILE,
    GST_VOPS_READS,
    GST_VOPS_READS_PICTURES, /* results may be written into such a folder */
    GST_VOPS_WRITES,
    GST_VOPS_WRITES_PICTURES, /* a folder, which may also hold the pipeline's other files */
} GstVopsFileRole;

/* Turns a property's text into data. The message of an error names the
 * bad part and the accepted form; the property's name is put before it. */
typedef GBytes *(*GstVopsParse)(const char *text, GError **error);

/* Likewise for the text file that a property names. */
typedef GBytes *(*GstVopsLoad)(const char *path, const VopsTextOptions *options, GError **error);

typedef struct GstVopsText {
    const char *text; /* NULL if not set or empty */
    GBytes *value;    /* what parse or load made of it; there from gst_vops_settings_start on */
} GstVopsText;

/* A table ends with an empty entry. */
typedef struct GstVopsProperty {
    const char *name, *blurb;
    GstVopsKind kind;
    gsize offset; /* in the settings */
    GstVopsChange change;
    double initial, low, high;
    const GEnumValue *values; /* GST_VOPS_ENUM */
    GstVopsParse parse;       /* GST_VOPS_TEXT; may be NULL */
    GstVopsLoad load;         /* GST_VOPS_TEXT; in place of parse */
    const char *initial_text; /* GST_VOPS_TEXT */
    GstVopsFileRole file;     /* GST_VOPS_TEXT */
    const char *rival;        /* GST_VOPS_TEXT: cleared when this one is set while playing */
    const char *yields_to;    /* a text that, when set, leaves this one without effect */
    GType (*type)(void);      /* GST_VOPS_REPORT: a boxed type; NULL = a string */
    gboolean (*check)(int value, GError **error); /* GST_VOPS_INT: beyond the range; may be NULL */
    void (*get)(GstElement *element, GValue *value);
} GstVopsProperty;

/* Takes over the class's set_property and get_property. May be called for several tables, whose
 * offsets count from base: so a struct with a table of its own can be a part of the settings. */
void gst_vops_settings_install(gpointer element_class, const GstVopsProperty *table, gsize base);

/* Call it from the final class. The settings are freed with the element. */
void gst_vops_settings_init(gpointer element, gsize size);

/* Sees that no file conflicts with another of the pipeline, parses every text, and adopts the
 * result. On failure posts the error. */
gboolean gst_vops_settings_start(gpointer element);
void gst_vops_settings_stop(gpointer element);

typedef enum GstVopsAdopted {
    GST_VOPS_ADOPTED_NOTHING,
    GST_VOPS_ADOPTED_CONTROLLABLE, /* only such properties have changed */
    GST_VOPS_ADOPTED_ANY,
} GstVopsAdopted;

/* For the streaming thread: makes the newest settings the ones in force. */
GstVopsAdopted gst_vops_settings_adopt(gpointer element);

/* Whether the element can work with the settings in force. */
typedef gboolean (*GstVopsTrial)(gpointer data, GError **error);

/* For the streaming thread, after adopt. Tries the changes since the start or the last confirm, if
 * there are any, and takes back those that fail, with a warning. If the old values fail too the
 * change is not the cause, and it stays. */
void gst_vops_settings_vet(gpointer element, GstVopsTrial trial, gpointer data);

/* For the streaming thread: the settings in force become those to fall back on. */
void gst_vops_settings_confirm(gpointer element);

/* For the streaming thread: the settings in force, valid until it next adopts. */
gconstpointer gst_vops_settings_peek(gpointer element);

/* For any thread: the settings in force (when stopped, the newest). */
gconstpointer gst_vops_settings_ref(gpointer element);
void gst_vops_settings_unref(gconstpointer settings);

/* The nickname of a value in a property's list, for messages and the debug log. */
const char *gst_vops_enum_nick(const GEnumValue *values, int value);

/* Whether the user has set the property, even to its default: it then beats a preset. */
gboolean gst_vops_settings_given(gconstpointer settings, const char *name);

/* What the properties of props/textoptions.h say. The result is valid as long as the settings are.
 * warning may be NULL. */
VopsTextOptions gst_vops_settings_text_options(gconstpointer settings, GError **warning);

/* The parsed data, or NULL if there is none. count, if not NULL, gets its length in items. */
gconstpointer gst_vops_text_data(const GstVopsText *text, gsize item_size, gsize *count);
