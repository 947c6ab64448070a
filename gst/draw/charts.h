/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The charts of an evaluation. Each fits itself to its area and to the number of classes. */
#pragma once

#include "draw/masks.h"
#include "draw/pen.h"
#include "scores/evaluator.h"

#define VOPS_INK_GROUND 0x11141b
#define VOPS_INK_PANEL 0x1a1e28
#define VOPS_INK_TRACK 0x2a303e
#define VOPS_INK_TEXT 0xe8ebf2
#define VOPS_INK_QUIET 0x939cb0
#define VOPS_INK_ACCENT 0x58b4ff

/* Of more classes, those with the most truth are shown. */
#define VOPS_MOST_BARS 154
#define VOPS_MOST_HEAT_ROWS 256

void vops_chart_heat_map(VopsPen *pen, VopsArea area, const VopsTotals *totals);
void vops_chart_class_bars(VopsPen *pen, VopsArea area, const VopsTotals *totals);
void vops_chart_confusions(VopsPen *pen, VopsArea area, const VopsTotals *totals);
void vops_chart_trend(VopsPen *pen, VopsArea area, const VopsEvaluator *evaluator);
