/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements' errors and warnings, in the command's terms: its options, and the user's files. */
#pragma once

#include "run.h"

/* NULL for a warning that the command has given already. */
char *notice_text(GstMessage *message, const Source sources[2]);

/* A copy of any text, with options in place of the properties that it names. */
char *notice_reword(const char *text);
