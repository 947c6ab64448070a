/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists of numbers in properties. */
#pragma once

#include <glib.h>

/* From least to most numbers, as doubles. An error ends by giving the form. */
GBytes *gst_vops_parse_numbers(const char *text, guint least, guint most, const char *form,
                               GError **error);

/* For a parser that finds fault with numbers that did parse. Frees them, and gives NULL. */
GBytes *gst_vops_parse_refuse(GBytes *numbers, const char *text, const char *form, GError **error);
