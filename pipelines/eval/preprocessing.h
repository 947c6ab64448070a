/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hugging Face's preprocessor_config.json. */
#pragma once

#include "options.h"

/* Fills in the options that the user has left out, from the file that lies beside the model. */
gboolean preprocessing_read(Options *options, GError **error);
