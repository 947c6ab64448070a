/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parent of the elements that join two streams frame by frame.
 *
 * The lead stream goes on to the source pad, and the other one is only looked at. Each frame is
 * used at most once, and only with its true partner: by name, by running time or by its place in
 * the stream. A live lead frame waits for its partner no longer than the latency, and then goes on
 * alone. Live frames are taken in at once, so neither branch holds up the other's source. */
#pragma once

#include <gst/base/gstaggregator.h>

#include "base/pairing/matching.h"
#include "props/settings.h"

typedef enum GstVopsOnUnpaired {
    GST_VOPS_UNPAIRED_AUTO,
    GST_VOPS_UNPAIRED_ERROR,
    GST_VOPS_UNPAIRED_SKIP,
} GstVopsOnUnpaired;

/* A part of an element's settings. */
typedef struct GstVopsPairingSettings {
    GstVopsMatching matching;
    GstVopsOnUnpaired on_unpaired;
    int max_queued;
} GstVopsPairingSettings;

G_DECLARE_DERIVABLE_TYPE(GstVopsPairing, gst_vops_pairing, GST_VOPS, PAIRING, GstAggregator)

/* A method that fails sets the error, which the parent posts. All but start and pair may be NULL.
 */
struct _GstVopsPairingClass {
    GstAggregatorClass parent;

    /* Keep a lead frame that went on alone, and still pair it if its partner comes. It then need
     * not wait for the other stream's latency. */
    gboolean pairs_late;
    /* A lead frame is paired with every crop that was cut from it, one after the other and just
     * before it leaves. A gap in the other stream says that there are none. */
    gboolean gathers_crops;
    /* The lead pad takes what the next element takes. */
    gboolean proxies_caps;
    gboolean lead_takes_ids, other_takes_ids; /* a tensor of any type arrives as uint8 or uint16 */

    /* Starts the element's settings. On failure posts the error. */
    gboolean (*start)(GstVopsPairing *self);
    /* Stops them. Not called if start failed. */
    void (*stop)(GstVopsPairing *self);

    /* New settings have been adopted. */
    gboolean (*configure)(GstVopsPairing *self, GError **error);

    /* May replace lead->buffer, as by making it writable. The buffers are as they came: check them
     * against their caps. */
    gboolean (*pair)(GstVopsPairing *self, GstVopsFrame *lead, const GstVopsFrame *other,
                     GError **error);

    /* Once for each lead frame, paired or not, as it leaves. May replace its buffer and caps. */
    gboolean (*output)(GstVopsPairing *self, GstVopsFrame *lead, gboolean is_paired,
                       GError **error);

    /* Both streams have ended. is_complete is FALSE if one has failed or was cut short. */
    gboolean (*finish)(GstVopsPairing *self, gboolean is_complete, GError **error);

    /* Set by gst_vops_pairing_install. */
    const char *pad_names[2];
    gsize settings_base;
};

/* Adds the three pad templates, and the properties pairing, tolerance, on-unpaired and max-queued.
 * base is the place of the GstVopsPairingSettings. */
void gst_vops_pairing_install(gpointer element_class, gsize base, const char *lead_name,
                              const char *lead_caps, const char *other_name, const char *other_caps,
                              const char *src_caps);

/* Adds the template of an optional third pad, whose frames only illustrate the pairs. */
void gst_vops_pairing_install_side_pad(gpointer element_class, const char *name, const char *caps);
gboolean gst_vops_pairing_has_side_stream(GstVopsPairing *self);

/* For the method pair: the frame of that pad which belongs to the pair. Its buffer is NULL if there
 * is none. Clear it afterwards. */
GstVopsFrame gst_vops_pairing_take_side_frame(GstVopsPairing *self, const GstVopsFrame *lead,
                                              const GstVopsFrame *other);

/* How many of a side's frames had no partner. For any thread. */
guint64 gst_vops_pairing_unpaired(GstVopsPairing *self, GstVopsSide side);
void gst_vops_pairing_reset_unpaired(GstVopsPairing *self);
