/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Registers every meta of this folder, unless that has been done. Any thread may call it. */
void gst_vops_metas_register(void);
