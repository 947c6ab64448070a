/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The option task, which says what the ids in the masks stand for. */
#pragma once

#include "scores/totals.h"

typedef enum VopsTask {
    VOPS_TASK_SEMANTIC,
    VOPS_TASK_VOS,
    VOPS_TASK_PANOPTIC,
} VopsTask;

static inline VopsTask vops_task_of(const VopsRules *rules)
{
    return (VopsTask)vops_score_option_number(&rules->options, "task");
}
