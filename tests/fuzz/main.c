/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libFuzzer's entry. FUZZ_TARGET names the target; without it, the names are listed. */
#include <fcntl.h>
#include <gst/gst.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const guint8 *bytes, size_t size);

static const Target *chosen;

const char *save_as(const Input *input, const char *name)
{
    /* Some file systems flush a file that was emptied and written again, which is slow. */
    const int file = open(name, O_WRONLY | O_CREAT, 0600);
    g_assert_true(write(file, input->bytes, input->size) == (gssize)input->size);
    g_assert_true(ftruncate(file, (off_t)input->size) == 0);
    close(file);
    return name;
}

gboolean accepted(gboolean has_result, GError **error)
{
    g_assert_true(has_result ? !*error : *error && (*error)->message[0]);
    g_clear_error(error);
    return has_result;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    const char *name = g_getenv("FUZZ_TARGET");
    const Target *const lists[] = {text_targets, box_targets, writer_targets, binary_targets};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const Target *target = lists[i]; target->name; target++) {
            if (!name)
                puts(target->name);
            else if (g_str_equal(name, target->name))
                chosen = target;
        }
    }
    if (!name)
        exit(0);
    if (!chosen)
        g_error("there is no target %s", name);
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *bytes, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    chosen->run(&(Input){bytes, size, text});
    return 0;
}
