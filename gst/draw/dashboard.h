/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* segconfmat's two screens. */
#pragma once

#include "draw/charts.h"
#include "draw/thumbnails.h"

#define VOPS_SCREEN_WIDTH 1280
#define VOPS_SCREEN_HEIGHT 720

/* The room for each of the dashboard's two pictures. */
#define VOPS_PANEL_PICTURE_WIDTH 382
#define VOPS_PANEL_PICTURE_HEIGHT 228

/* The room for each of the four pictures of the dashboard that shows photos. */
#define VOPS_PHOTO_PANEL_WIDTH 296
#define VOPS_PHOTO_PANEL_HEIGHT 228

/* Either picture may be NULL. */
void vops_draw_dashboard(VopsPen *pen, const VopsEvaluator *evaluator, cairo_surface_t *pred,
                         cairo_surface_t *errors);

/* The pictures are those of the latest pair, and NULL before the first. */
void vops_draw_photo_dashboard(VopsPen *pen, const VopsEvaluator *evaluator,
                               const VopsThumbnails *thumbnails);

void vops_draw_matrix(VopsPen *pen, const VopsEvaluator *evaluator);
