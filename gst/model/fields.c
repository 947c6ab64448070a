/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/fields.h"

void vops_fields_add(VopsFields *fields, VopsFieldFormat format, const char *name,
                     const char *value)
{
    const gsize name_size = strlen(name) + 1, value_size = strlen(value) + 1;
    fields->format = format;
    fields->text = g_realloc(fields->text, fields->size + name_size + value_size);
    memcpy(fields->text + fields->size, name, name_size);
    memcpy(fields->text + fields->size + name_size, value, value_size);
    fields->size += name_size + value_size;
}

gboolean vops_fields_next(const VopsFields *fields, VopsField *field)
{
    const char *name = field->value ? strchr(field->value, '\0') + 1 : fields->text;
    if (!name || name == fields->text + fields->size)
        return FALSE;
    *field = (VopsField){name, strchr(name, '\0') + 1};
    return TRUE;
}

const char *vops_fields_find(const VopsFields *fields, VopsFieldFormat format, const char *name)
{
    for (VopsField field = {0}; fields->format == format && vops_fields_next(fields, &field);)
        if (g_str_equal(field.name, name))
            return field.value;
    return NULL;
}

VopsFields vops_fields_copy(const VopsFields *fields)
{
    return (VopsFields){fields->format, fields->size, g_memdup2(fields->text, fields->size)};
}

void vops_fields_clear(VopsFields *fields)
{
    g_free(fields->text);
    *fields = (VopsFields){0};
}
