/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The least that an operation must do: read its input and write its output. */
#include <stdint.h>
#include <string.h>

/* Copies as much as both have, then reads or sets the rest. The result keeps the read alive. */
int move_bytes(const uint8_t *src, uint8_t *dst, size_t src_size, size_t dst_size)
{
    const size_t shared = src_size < dst_size ? src_size : dst_size;
    memcpy(dst, src, shared);
    memset(dst + shared, 1, dst_size - shared);
    /* No byte is 0, so libc's tuned search reads them all. */
    return memchr(src + shared, 0, src_size - shared) != NULL;
}
