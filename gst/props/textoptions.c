/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/textoptions.h"

static GBytes *check_encoding(const char *name, GError **error)
{
    return vops_text_check_encoding(name, error) ? g_bytes_new(NULL, 0) : NULL;
}

static const GstVopsProperty encoding[] = {
    {"encoding",
     "The encoding of the text files that the element reads, such as UTF-8, GBK or ISO-8859-2. If "
     "it is not set, UTF-8 and UTF-16 are detected, and other files are read as Windows-1252 with "
     "a warning.",
     GST_VOPS_TEXT, offsetof(GstVopsTextSettings, encoding), GST_VOPS_FIXED,
     .parse = check_encoding},
    {0},
};

static const GEnumValue separators[] = {
    {0, "Use the separator of the header, or else the one that most rows have.", "auto"},
    {',', "Commas separate the cells.", "comma"},
    {';', "Semicolons separate the cells.", "semicolon"},
    {'\t', "Tabs separate the cells.", "tab"},
    {'|', "Vertical bars separate the cells.", "bar"},
    {' ', "Any number of spaces and tabs separate the cells.", "space"},
    {0},
};

static const GstVopsProperty separator[] = {
    {"separator", "What separates the cells in a table that the element reads.", GST_VOPS_ENUM,
     offsetof(GstVopsTextSettings, separator), GST_VOPS_FIXED, .values = separators},
    {0},
};

void gst_vops_encoding_install(gpointer element_class, gsize base)
{
    gst_vops_settings_install(element_class, encoding, base);
}

void gst_vops_text_options_install(gpointer element_class, gsize base)
{
    gst_vops_encoding_install(element_class, base);
    gst_vops_settings_install(element_class, separator, base);
}
