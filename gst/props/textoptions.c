/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/textoptions.h"

static GBytes *check_encoding(const char *name, GError **error)
{
    return vops_text_check_encoding(name, error) ? g_bytes_new(NULL, 0) : NULL;
}

static const GstVopsProperty encoding[] = {
    {"encoding",
     "The encoding of the text files that are read, such as UTF-8, GBK or ISO-8859-2. If it is "
     "not set, they may be UTF-8, UTF-16 or, with a warning, Windows-1252",
     GST_VOPS_TEXT, offsetof(GstVopsTextSettings, encoding), GST_VOPS_FIXED,
     .parse = check_encoding},
    {0},
};

static const GEnumValue separators[] = {
    {0, "The one in the header, or else the one in most rows", "auto"},
    {',', "A comma", "comma"},
    {';', "A semicolon", "semicolon"},
    {'\t', "A tab", "tab"},
    {'|', "A vertical bar", "bar"},
    {' ', "Any run of spaces and tabs", "space"},
    {0},
};

static const GstVopsProperty separator[] = {
    {"separator", "What stands between the cells of the table that is read", GST_VOPS_ENUM,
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
