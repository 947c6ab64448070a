/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting one pair of frames. */
#include "draw/thumbnails.h"
#include "elements/segconfmat/element.h"
#include "meta/labels.h"
#include "meta/name.h"
#include "meta/segments.h"
#include "model/blendcheck.h"
#include "scores/advice.h"
#include "util/error.h"

enum {
    VIDEO = 2, /* after PRED and TRUTH */
    /* A live stream may never end, so its totals are also judged after so many pairs. */
    EARLY_ADVICE_PAIRS = 30,
};

/* Spoiled ids raise no error as long as they fall within the classes. */
static void warn_of_spoiled_ids(GstVopsSegConfmat *self, int side, const GstVopsFrame *frame)
{
    GstVopsLabelInput *input = &self->inputs[side];
    const VopsImage ids = gst_vops_mapper_item(&input->mapper, 0);
    g_autoptr(GError) mismatch = NULL;
    if (self->has_warned_of_ids[side])
        return;
    gst_vops_labels_check(frame->buffer, ids.shape.width, ids.shape.height, ids.shape.depth,
                          &mismatch);
    g_autofree char *advice = NULL;
    if (mismatch)
        advice = g_strdup_printf("%s: %s", vops_side_name(side), mismatch->message);
    else if (ids.memory == VOPS_HOST && vops_blend_check_is_due(self->pairs))
        advice = vops_advice_for_spoiled((VopsSide)side, &ids, self->classes_grow && !self->pairs);
    if (!advice)
        return;
    self->has_warned_of_ids[side] = TRUE;
    g_autofree char *title = gst_vops_frame_title(frame);
    gst_vops_warn(self, "%s: %s", title, advice);
}

/* One item of a pair, with the prediction in the truth's coordinates. */
typedef struct Item {
    char *name;  /* may be NULL */
    char *video; /* the same for all the frames of one video */
    char *video_name;
    VopsMapPiece piece;
    VopsImage truth, pred;
    GstVopsVolume volumes[2];
    GstVopsMask moved; /* owns the prediction if it had to be moved */
} Item;

static void clear_item(Item *item)
{
    g_free(item->name);
    g_free(item->video);
    g_free(item->video_name);
    gst_vops_mask_clear(&item->moved);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Item, clear_item)

/* Of two sizes that no record explains, the evaluator resizes or refuses the prediction. */
static gboolean needs_moving(const GstVopsAlignment *alignment, gboolean may_resize)
{
    const GstVopsMove *pred = &alignment->moved.back, *truth = &alignment->target.back;
    const gboolean is_same_size =
        pred->in_width == truth->in_width && pred->in_height == truth->in_height;
    const gboolean is_same_source =
        pred->out_width == truth->out_width && pred->out_height == truth->out_height;
    return alignment->is_stretch ? !is_same_size && is_same_source && !may_resize
                                 : is_same_size || is_same_source || may_resize;
}

static gboolean move_pred(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2], int index,
                          Item *item, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsShape *pred = &item->pred.shape, *truth = &item->truth.shape;
    GstVopsAlignment alignment;
    if (!gst_vops_aligner_align(
            &self->aligner, settings->geometry,
            (GstVopsAlignedFrame){frames[PRED]->buffer, index, pred->width, pred->height},
            (GstVopsAlignedFrame){frames[TRUTH]->buffer, index, truth->width, truth->height},
            &alignment, error))
        return FALSE;
    if (!needs_moving(&alignment, settings->resize_pred))
        return TRUE;
    if (self->ignore_index < 0 && !gst_vops_projection_reaches_all(&alignment.projection))
        return GST_VOPS_FAIL(
            error, STREAM, FORMAT,
            "the pred covers only a part of the truth. The rest has no class, and counting it "
            "needs an ignore index; replace ignore-index=-1 with an unused id");
    if (!self->has_warned_of_unseen && !gst_vops_alignment_reaches_picture(&alignment)) {
        self->has_warned_of_unseen = TRUE;
        gst_vops_warn(
            self, "the pred covers only a part of the truth, as it does after crop or fit=cover. "
                  "The rest counts as missed. To leave it out, crop the truth in the same way");
    }
    if (!gst_vops_project_mask(&alignment.projection, &self->aligner.mask_mover, &item->pred,
                               MAX(self->ignore_index, 0), &item->moved, error))
        return FALSE;
    item->pred = item->moved.image;
    return TRUE;
}

/* A name holds its file's folder only where names would repeat otherwise. */
static char *video_of(const GstVopsFrame *const frames[2], const char *name)
{
    g_autofree char *in_name = g_path_get_dirname(name ? name : "");
    const char *pred = gst_vops_name_get_folder(frames[PRED]->buffer);
    const char *truth = gst_vops_name_get_folder(frames[TRUTH]->buffer);
    return g_strjoin("\n", in_name, pred ? pred : "", truth ? truth : "", NULL);
}

static char *video_name_of(const GstVopsFrame *const frames[2], const char *name)
{
    if (name && strchr(name, '/'))
        return g_path_get_dirname(name);
    const char *folder = gst_vops_name_get_folder(frames[TRUTH]->buffer);
    if (!folder)
        folder = gst_vops_name_get_folder(frames[PRED]->buffer);
    return folder ? g_path_get_basename(folder) : g_strdup("");
}

static void warn_of_one_pixel(GstVopsSegConfmat *self, const Item *item)
{
    const VopsShape *pred = &item->pred.shape, *truth = &item->truth.shape;
    if (self->has_warned_of_one_pixel || MAX(pred->width, pred->height) > 1 ||
        MAX(truth->width, truth->height) == 1)
        return;
    self->has_warned_of_one_pixel = TRUE;
    gst_vops_warn(self, "the pred is one pixel, as a classifier gives it; a segmentation model's "
                        "output has a height and a width");
}

static gboolean find_piece(const GstVopsFrame *const frames[2], Item *item, GError **error)
{
    VopsMapPiece pieces[2];
    for (int side = PRED; side <= TRUTH; side++) {
        const VopsShape *shape = side == PRED ? &item->pred.shape : &item->truth.shape;
        pieces[side] = gst_vops_name_get_piece(frames[side]->buffer);
        if (pieces[side].count == 0)
            pieces[side] = (VopsMapPiece){.map_width = shape->width, shape->height};
    }
    item->piece = pieces[TRUTH];
    if (pieces[PRED].count + pieces[TRUTH].count == 0 ||
        memcmp(&pieces[PRED], &pieces[TRUTH], sizeof *pieces) == 0)
        return TRUE;
    return GST_VOPS_FAIL(
        error, STREAM, FORMAT,
        "the pred is %dx%d and the truth %dx%d. A map that is scored in pieces cannot be resized, "
        "and both sides must send every piece; save both at the same size",
        pieces[PRED].map_width, pieces[PRED].map_height, pieces[TRUTH].map_width,
        pieces[TRUTH].map_height);
}

static gboolean read_item(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2], int index,
                          Item *item, GError **error)
{
    const char *name = gst_vops_name_get(frames[TRUTH]->buffer);
    if (!name)
        name = gst_vops_name_get(frames[PRED]->buffer);
    const gboolean is_numbered = name && self->inputs[PRED].mapper.format.batch > 1;
    item->name = is_numbered ? g_strdup_printf("%s_%d", name, index) : g_strdup(name);
    item->video = video_of(frames, name);
    item->video_name = video_name_of(frames, name);
    item->truth = gst_vops_mapper_item(&self->inputs[TRUTH].mapper, index);
    item->pred = gst_vops_mapper_item(&self->inputs[PRED].mapper, index);
    warn_of_one_pixel(self, item);
    return find_piece(frames, item, error) &&
           gst_vops_seg_confmat_find_volumes(self, frames, item->volumes, error) &&
           move_pred(self, frames, index, item, error);
}

static void note_decodings(VopsTotals *totals, const GstVopsFrame *const frames[2])
{
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH; side++) {
        double threshold;
        const char *map = gst_vops_labels_get_decoding(frames[side]->buffer, &threshold);
        vops_totals_set_decoding(totals, side, map, threshold);
    }
}

/* The video frame may have no buffer. */
static cairo_surface_t *make_photo(GstVopsSegConfmat *self, const GstVopsFrame *const frames[3],
                                   const Item *item, int most_width, int most_height)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsAlignedFrame truth = {frames[TRUTH]->buffer, 0, item->truth.shape.width,
                                       item->truth.shape.height};
    /* One photo cannot be that of every item of a batch. */
    return frames[VIDEO]->buffer && self->inputs[TRUTH].mapper.format.batch == 1
               ? gst_vops_photo_make(&self->photo_maker, frames[VIDEO], settings->geometry, truth,
                                     most_width, most_height)
               : NULL;
}

/* Making a photo may post a warning, so that is done without the lock. A reset may then come
 * between the count and the pictures, which leaves no frame counted. */
static void draw_item(GstVopsSegConfmat *self, const GstVopsFrame *const frames[3],
                      const Item *item, gboolean is_worst, gboolean is_last)
{
    const int side = VOPS_REPORT_PICTURE_SIDE;
    const gboolean is_reported = is_worst && self->draws_thumbnails && item->piece.count == 0;
    cairo_surface_t *report_photo = is_reported ? make_photo(self, frames, item, side, side) : NULL;
    cairo_surface_t *view_photo =
        is_last && gst_vops_view_wants_photos(&self->view)
            ? make_photo(self, frames, item, VOPS_PHOTO_PANEL_WIDTH, VOPS_PHOTO_PANEL_HEIGHT)
            : NULL;
    HOLD_LOCK(self);
    const VopsEvaluator *evaluator = self->evaluator;
    if (is_reported && evaluator->last_worst) {
        evaluator->last_worst->pictures =
            vops_thumbnails_new(self->view.inks, g_steal_pointer(&report_photo),
                                &evaluator->last_truth, &evaluator->last_pred, side, side);
        evaluator->last_worst->free_pictures = vops_thumbnails_free;
    }
    cairo_surface_destroy(report_photo);
    if (is_last)
        gst_vops_view_note_pair(&self->view, evaluator, &evaluator->last_truth, view_photo);
}

/* Adds the item's line for frames-location to the lines. An item on the GPU is only submitted. */
static gboolean count_item(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2],
                           VopsMemory memory, const Item *item, gboolean *is_worst, GString *lines,
                           GError **error)
{
    HOLD_LOCK(self);
    VopsEvaluator *evaluator = self->evaluator;
    if (evaluator->totals->frames == 0 && self->pending.pairs.length == 0)
        note_decodings(evaluator->totals, frames);
    VopsPair pair = {item->name, item->video, item->video_name, item->truth, item->pred};
    if (item->piece.count > 0) {
        pair.kind = VOPS_TILE;
        pair.piece = item->piece.index;
        pair.pieces = item->piece.count;
    }
    for (int side = PRED; side <= TRUTH; side++)
        pair.segments[side] = gst_vops_segments_get(frames[side]->buffer);
    if (memory == VOPS_DEVICE)
        return gst_vops_seg_confmat_submit(self, frames, &pair, error);
    pair.is_never_drawn = !self->draws_thumbnails && self->view.kind == GST_VOPS_VIEW_PRED;
    if (!(item->volumes[TRUTH].slices
              ? gst_vops_count_volumes(evaluator, &pair, item->volumes, error)
              : vops_evaluator_add(evaluator, &pair, error)))
        return FALSE;
    *is_worst = evaluator->last_worst != NULL;
    if (self->frames_log && vops_pair_ends_frame(&pair))
        vops_evaluator_print_frame(evaluator, item->name,
                                   (gint64)GST_BUFFER_PTS(frames[PRED]->buffer), lines);
    return TRUE;
}

static gboolean count_items(GstVopsSegConfmat *self, const GstVopsFrame *const frames[3],
                            VopsMemory memory, GError **error)
{
    const int items = self->inputs[PRED].mapper.format.batch;
    if (items != self->inputs[TRUTH].mapper.format.batch)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the pred is a batch of %d and the truth of %d; labeldec splits "
                             "batches into frames",
                             items, self->inputs[TRUTH].mapper.format.batch);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int index = 0; index < items; index++) {
        g_auto(Item) item = {0};
        gboolean is_worst = FALSE;
        if (!read_item(self, frames, index, &item, error) ||
            !count_item(self, frames, memory, &item, &is_worst, lines, error))
            return FALSE;
        draw_item(self, frames, &item, is_worst, index == items - 1);
    }
    return lines->len == 0 || vops_log_write(self->frames_log, lines, error);
}

static gboolean count_pair(GstVopsSegConfmat *self, const GstVopsFrame *const frames[3],
                           VopsMemory memory, GError **error)
{
    gst_vops_backend_begin(&self->backend);
    const gboolean is_counted = count_items(self, frames, memory, error);
    /* Another thread that collects the pending pairs uses the backend's context too. */
    HOLD_LOCK(self);
    gst_vops_backend_end(&self->backend);
    return is_counted;
}

static gboolean count_in(GstVopsSegConfmat *self, VopsMemory memory,
                         const GstVopsFrame *const frames[3], GError **error)
{
    gboolean is_counted = TRUE;
    for (int side = PRED; side <= TRUTH && is_counted; side++)
        is_counted =
            gst_vops_label_input_map_in(&self->inputs[side], &self->backend, memory, frames[side],
                                        side == PRED ? "pred" : "truth", error);
    is_counted = is_counted && count_pair(self, frames, memory, error);
    for (int side = PRED; side <= TRUTH; side++) {
        if (is_counted)
            warn_of_spoiled_ids(self, side, frames[side]);
        gst_vops_mapper_unmap(&self->inputs[side].mapper);
    }
    return is_counted;
}

void gst_vops_seg_confmat_blame_pair(const GstVopsFrame *pred, const GstVopsFrame *truth,
                                     GError **error)
{
    const char *pred_name = gst_vops_name_get(pred->buffer);
    const char *truth_name = gst_vops_name_get(truth->buffer);
    g_autofree char *title =
        pred_name && truth_name && !g_str_equal(pred_name, truth_name)
            ? g_strdup_printf("frame %s of pred and %s of truth", pred_name, truth_name)
            : gst_vops_frame_title(truth_name ? truth : pred);
    g_prefix_error(error, "%s: ", title);
}

/* The pending pairs come before a pair on the host, and their errors before this pair's error. */
static gboolean count_in_turn(GstVopsSegConfmat *self, const GstVopsFrame *const frames[3],
                              GError **error)
{
    VopsMemory memory;
    g_autoptr(GError) failure = NULL;
    if (gst_vops_seg_confmat_choose_memory(self, frames, &memory, &failure)) {
        if (memory == VOPS_HOST && !gst_vops_seg_confmat_settle(self, 0, error))
            return FALSE;
        if (count_in(self, memory, frames, &failure))
            return TRUE;
    }
    gst_vops_seg_confmat_blame_pair(frames[PRED], frames[TRUTH], &failure);
    if (gst_vops_seg_confmat_settle(self, 0, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* Both a message and the early advice read the scores, so no pair stays pending then. */
static gboolean tell_of_pair(GstVopsSegConfmat *self, const GstVopsFrame *pred, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const gboolean advises = ++self->pairs == EARLY_ADVICE_PAIRS;
    const gboolean posts =
        gst_vops_message_is_due(&settings->messages, &self->timer, pred->buffer, &pred->segment);
    if (!gst_vops_seg_confmat_settle(self, advises || posts ? 0 : settings->pending_frames, error))
        return FALSE;
    if (advises)
        gst_vops_seg_confmat_warn_of_numbering(self);
    if (!posts)
        return TRUE;
    g_mutex_lock(&self->lock);
    GstStructure *message = gst_vops_seg_confmat_describe(self, pred, TRUE);
    g_mutex_unlock(&self->lock);
    gst_vops_message_post(self, message, TRUE);
    return TRUE;
}

gboolean gst_vops_seg_confmat_pair(GstVopsPairing *base, GstVopsFrame *pred,
                                   const GstVopsFrame *truth, GError **error)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    GstVopsFrame video = gst_vops_pairing_take_side_frame(base, pred, truth);
    const GstVopsFrame *const frames[3] = {pred, truth, &video};
    self->has_reported = FALSE;
    self->view.shows_photos = gst_vops_pairing_has_side_stream(base);
    const gboolean is_counted = count_in_turn(self, frames, error);
    gst_vops_frame_clear(&video);
    return is_counted && tell_of_pair(self, pred, error);
}
