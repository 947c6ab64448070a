/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/labeldec/filequeue.h"

#include "meta/name.h"
#include "util/error.h"
#include "util/readfile.h"

typedef struct Slot {
    VopsContext *context;
    GstVopsDecoder *decoder;
    GstVopsDecoded result;
    gboolean is_done; /* under the queue's lock */
} Slot;

struct GstVopsFileQueue {
    const GstVopsDecodeRules *rules;
    GThreadPool *workers; /* NULL with one thread */
    GMutex lock;
    GCond done;
    int oldest, length, capacity;
    Slot slots[]; /* a ring */
};

static GstBuffer *decode_mapped(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                GstBuffer *buffer, const GstMapInfo *file, GError **error)
{
    if (rules->panoptic)
        return gst_vops_decode_segments(decoder, rules, gst_vops_name_get_path(buffer), file->data,
                                        file->size, error);
    return vops_file_kind_by_content(file->data, file->size) == VOPS_FILE_NIFTI
               ? gst_vops_decode_volume(decoder, rules, file->data, file->size, error)
               : gst_vops_decode_file(decoder, rules, file->data, file->size, error);
}

static void decode(gpointer item, gpointer data)
{
    Slot *slot = item;
    GstVopsFileQueue *queue = data;
    GstVopsDecoded *result = &slot->result;
    GstMapInfo file;
    if (gst_buffer_map(result->file, &file, GST_MAP_READ)) {
        result->labels =
            decode_mapped(slot->decoder, queue->rules, result->file, &file, &result->error);
        gst_buffer_unmap(result->file, &file);
    } else {
        GST_VOPS_SET_ERROR(&result->error, RESOURCE, FAILED, "the buffer cannot be mapped");
    }
    result->findings = gst_vops_decoder_findings(slot->decoder);
    g_mutex_lock(&queue->lock);
    slot->is_done = TRUE;
    g_cond_signal(&queue->done);
    g_mutex_unlock(&queue->lock);
}

GstVopsFileQueue *gst_vops_file_queue_new(const GstVopsDecodeRules *rules, int threads,
                                          GError **error)
{
    GstVopsFileQueue *queue = g_malloc0(sizeof *queue + threads * sizeof(Slot));
    queue->rules = rules;
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->done);
    if (threads > 1)
        queue->workers = g_thread_pool_new(decode, queue, threads, FALSE, NULL);
    for (; queue->capacity < threads; queue->capacity++) {
        Slot *slot = &queue->slots[queue->capacity];
        if (!gst_vops_check(vops_context_create(&slot->context, &(VopsContextParams){.threads = 1}),
                            error)) {
            gst_vops_file_queue_free(queue);
            return NULL;
        }
        slot->decoder = gst_vops_decoder_new(slot->context);
    }
    return queue;
}

void gst_vops_file_queue_free(GstVopsFileQueue *queue)
{
    for (GstVopsDecoded dropped; gst_vops_file_queue_pop(queue, &dropped);) {
        gst_buffer_unref(dropped.file);
        gst_clear_buffer(&dropped.labels);
        g_clear_error(&dropped.error);
    }
    if (queue->workers)
        g_thread_pool_free(queue->workers, FALSE, TRUE);
    for (int i = 0; i < queue->capacity; i++) {
        gst_vops_decoder_free(queue->slots[i].decoder);
        vops_context_destroy(queue->slots[i].context);
    }
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->done);
    g_free(queue);
}

void gst_vops_file_queue_push(GstVopsFileQueue *queue, GstBuffer *file)
{
    Slot *slot = &queue->slots[(queue->oldest + queue->length++) % queue->capacity];
    slot->result = (GstVopsDecoded){.file = file};
    slot->is_done = FALSE;
    if (queue->workers)
        g_thread_pool_push(queue->workers, slot, NULL);
    else
        decode(slot, queue);
}

gboolean gst_vops_file_queue_is_full(const GstVopsFileQueue *queue)
{
    return queue->length == queue->capacity;
}

gboolean gst_vops_file_queue_pop(GstVopsFileQueue *queue, GstVopsDecoded *decoded)
{
    if (queue->length == 0)
        return FALSE;
    Slot *slot = &queue->slots[queue->oldest];
    g_mutex_lock(&queue->lock);
    while (!slot->is_done)
        g_cond_wait(&queue->done, &queue->lock);
    g_mutex_unlock(&queue->lock);
    *decoded = slot->result;
    queue->oldest = (queue->oldest + 1) % queue->capacity;
    queue->length--;
    return TRUE;
}
