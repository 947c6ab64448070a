/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/classnumbers.h"

#include "util/error.h"

enum {
    MAX_CLASS = 1 << 20
};

void vops_class_numbers_init(VopsClassNumbers *classes, const VopsClasses *table, int first)
{
    *classes = (VopsClassNumbers){
        g_ptr_array_new(), g_hash_table_new(NULL, NULL), table != NULL, table != NULL, first, ""};
    for (int i = 0; table && i < (int)table->names->len; i++)
        if (vops_classes_name(table, i))
            vops_class_numbers_set(classes, i, vops_classes_name(table, i));
}

void vops_class_numbers_clear(VopsClassNumbers *classes)
{
    g_ptr_array_unref(classes->labels);
    g_hash_table_unref(classes->numbers);
}

void vops_class_numbers_set(VopsClassNumbers *classes, int number, const char *label)
{
    if ((guint)number >= classes->labels->len)
        g_ptr_array_set_size(classes->labels, number + 1);
    if (!classes->labels->pdata[number])
        classes->labels->pdata[number] = (char *)g_intern_string(label);
    g_hash_table_insert(classes->numbers, GUINT_TO_POINTER(g_quark_from_string(label)),
                        GINT_TO_POINTER(number));
}

static gboolean is_taken(const VopsClassNumbers *classes, gint64 number)
{
    return number < classes->labels->len && classes->labels->pdata[number];
}

static int next_number(const VopsClassNumbers *classes)
{
    return MAX((int)classes->labels->len, classes->first);
}

void vops_class_numbers_adopt(VopsClassNumbers *classes, const VopsDataSetInfo *data_set,
                              gboolean keeps_ids)
{
    /* Labels that have been written already must keep their numbers. */
    g_autoptr(GHashTable) adopted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; !classes->has_table && i < data_set->categories->len; i++) {
        const VopsCategory *category = data_set->categories->pdata[i];
        gpointer label = GUINT_TO_POINTER(category->label);
        const gint64 id = category->id;
        const gboolean keeps_id = keeps_ids && id >= 0 && id <= MAX_CLASS && !is_taken(classes, id);
        if (!label || (g_hash_table_contains(classes->numbers, label) &&
                       !(keeps_id && g_hash_table_contains(adopted, label))))
            continue;
        const char *name = g_quark_to_string(category->label);
        if (!keeps_id && g_ascii_string_to_signed(name, 10, 0, MAX_CLASS, NULL, NULL))
            continue;
        vops_class_numbers_set(classes, keeps_id ? (int)id : next_number(classes), name);
        g_hash_table_add(adopted, label);
        classes->has_names = TRUE;
    }
}

gboolean vops_class_number_of(VopsClassNumbers *classes, GQuark label, int *number, GError **error)
{
    const char *name = label ? g_quark_to_string(label) : VOPS_UNLABELLED;
    gpointer known;
    gint64 own;
    if (g_hash_table_lookup_extended(classes->numbers, GUINT_TO_POINTER(g_quark_from_string(name)),
                                     NULL, &known)) {
        *number = GPOINTER_TO_INT(known);
        return TRUE;
    }
    if (g_ascii_string_to_signed(name, 10, 0, MAX_CLASS, &own, NULL)) {
        *number = (int)own;
        if (!classes->has_table && is_taken(classes, own))
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "the labels \"%s\" and \"%s\" would both be class %d; list the "
                                 "classes in classes-location%s",
                                 name, (char *)classes->labels->pdata[own], *number,
                                 classes->advice);
    } else if (classes->first < 0 && !(classes->has_table && label)) {
        *number = -1;
        return TRUE;
    } else if (classes->has_table) {
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "classes-location does not list the label \"%s\"", name);
    } else {
        *number = next_number(classes);
        classes->has_names = TRUE;
    }
    vops_class_numbers_set(classes, *number, name);
    return TRUE;
}
