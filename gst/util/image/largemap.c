/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/largemap.h"

#include <visionops/image.h>

#include "util/error.h"
#include "util/image/tiff.h"

enum {
    /* Pieces are as wide as a frame may be, so that a strip is seldom decoded twice. The usual
     * heights of a tile divide their height. */
    PIECE_WIDTH = VOPS_MAX_SIDE,
    PIECE_HEIGHT = 512,
    MOST_SIDE = 1 << 22,
    MOST_BLOCK_BYTES = 1 << 26,
};

struct VopsLargeMap {
    VopsTiff tiff;
    VopsPicture whole;
    int next;
};

static gboolean is_past_limits(const VopsTiff *tiff)
{
    return MAX(tiff->width, tiff->height) > VOPS_MAX_SIDE ||
           (guint64)tiff->width * tiff->height > VOPS_MAX_PIXELS;
}

/* Says why the map cannot be read in pieces, or gives NULL. */
static const char *find_obstacle(const VopsTiff *tiff, const VopsPicture *whole)
{
    const double block_bytes =
        (double)tiff->block_width * tiff->block_height * tiff->samples * tiff->bits / 8;
    if (MAX(tiff->width, tiff->height) > MOST_SIDE)
        return "a side is longer than 4194304 pixels";
    if (!(block_bytes > 0 && block_bytes <= MOST_BLOCK_BYTES) ||
        (TIFFIsTiled(tiff->handle) && tiff->block_width % 8 != 0))
        return "its strips or tiles are too large or irregular; save it with tiles of 512x512";
    if (whole->is_lossy || tiff->needs_colour_conversion)
        return "its compression or its colour model changes the ids; save it with Deflate or LZW";
    if (whole->channels != 1 &&
        !(whole->channels <= 4 && whole->depth == 8 && whole->sample == VOPS_PICTURE_UINT8))
        return "a mask has one band, or is RGB of 8 bits";
    if (whole->orientation != ORIENTATION_TOPLEFT)
        return "it is stored turned or mirrored; save it upright";
    return whole->doubt;
}

static gboolean read_header(VopsLargeMap *map, GError **error)
{
    VopsTiff *tiff = &map->tiff;
    map->whole = (VopsPicture){VOPS_FILE_TIFF, .map = tiff};
    if (!vops_tiff_describe(tiff, &map->whole, error))
        return FALSE;
    if (map->whole.sample == VOPS_PICTURE_UINT8 && map->whole.depth > 8)
        map->whole.sample = VOPS_PICTURE_UINT16;
    const char *obstacle = find_obstacle(tiff, &map->whole);
    if (obstacle)
        return VOPS_FILE_FAIL(error, "this TIFF of %ux%u must be read in pieces, but %s",
                              tiff->width, tiff->height, obstacle);
    if (!vops_tiff_check_single_page(tiff, error))
        return FALSE;
    const gboolean is_back = TIFFSetDirectory(tiff->handle, 0);
    *tiff->fault = '\0';
    return is_back || vops_tiff_fail(tiff, error);
}

gboolean vops_large_map_open(VopsLargeMap **map, const char *path, GError **error)
{
    *map = NULL;
    if (vops_file_kind_by_name(path) != VOPS_FILE_TIFF ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    VopsLargeMap *opened = g_new0(VopsLargeMap, 1);
    /* Whoever then reads a damaged file whole says what is wrong with it. */
    const gboolean is_large =
        vops_tiff_open(&opened->tiff, path, NULL) && is_past_limits(&opened->tiff);
    if (is_large && read_header(opened, error))
        *map = opened;
    else
        vops_large_map_free(opened);
    return *map || !is_large;
}

void vops_large_map_free(VopsLargeMap *map)
{
    vops_tiff_clear(&map->tiff);
    g_free(map);
}

VopsMapPiece vops_large_map_next(VopsLargeMap *map, VopsPicture *picture)
{
    const VopsPicture *whole = &map->whole;
    const int across = (whole->width - 1) / PIECE_WIDTH + 1,
              down = (whole->height - 1) / PIECE_HEIGHT + 1;
    *picture = *whole;
    picture->left = map->next % across * PIECE_WIDTH;
    picture->top = map->next / across * PIECE_HEIGHT;
    picture->width = MIN(PIECE_WIDTH, whole->width - picture->left);
    picture->height = MIN(PIECE_HEIGHT, whole->height - picture->top);
    return (VopsMapPiece){map->next++, across * down, whole->width, whole->height};
}
