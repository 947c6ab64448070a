/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* XML from users' files, read by GMarkup one element at a time. */
#pragma once

#include "util/text.h"

typedef struct VopsXmlElement {
    const char *name;
    const char *path; /* from the root, as in "/annotation/object/name" */
    int depth;        /* the root has 1 */

    /* At its start. Both lists end with NULL. */
    const char *const *keys, *const *values;

    /* At its end. */
    const char *text;    /* after its last child, with no spaces around it */
    const char *content; /* all that it holds as XML; NULL above that depth */
} VopsXmlElement;

/* An error that these set gets the file and the line in front. */
typedef struct VopsXmlReader {
    gboolean (*start)(gpointer data, const VopsXmlElement *element, GError **error);
    gboolean (*end)(gpointer data, const VopsXmlElement *element, GError **error);
    int content_depth; /* from which elements have their content; 0 = none has */
} VopsXmlReader;

gboolean vops_xml_read(const char *path, const char *text, const VopsXmlReader *reader,
                       gpointer data, GError **error);

/* Whether the first element has that name, in any letter case. */
gboolean vops_xml_has_root(const char *text, const char *name);

/* NULL if the element has no such attribute. */
const char *vops_xml_attribute(const VopsXmlElement *element, const char *key);
