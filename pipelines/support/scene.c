/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the demo's street scene, so that it needs no camera and no download.
 *
 *     scene FOLDER
 *
 * makes images/, truth/ and pred/ (a PNG for each frame), boxes.csv and classes.txt. pred/ stands
 * in for a model where there is no ONNX Runtime. It is the scene drawn with mistakes that models
 * make.
 */
#include <cairo.h>
#include <glib.h>
#include <math.h>

enum {
    WIDTH = 640,
    HEIGHT = 360,
    HORIZON = 210,
    KERB = 246,
    FRAMES = 60,
};

typedef enum Class {
    SKY,
    BUILDING,
    TREE,
    PAVEMENT,
    ROAD,
    CAR,
    PERSON,
    CLASSES,
} Class;

static const struct {
    const char *name, *colour;
} classes[CLASSES] = {
    {"sky", "110 170 225"},      {"building", "170 130 105"}, {"tree", "80 170 90"},
    {"pavement", "190 185 175"}, {"road", "105 100 135"},     {"car", "245 190 50"},
    {"person", "235 80 130"},
};

typedef enum Layer {
    IMAGE,
    TRUTH,
    PREDICTION,
    LAYERS,
} Layer;

static const char *const layer_folders[LAYERS] = {"images", "truth", "pred"};

typedef struct Painter {
    cairo_t *cairo;
    Layer layer;
    int frame;
    int shapes; /* drawn so far; it gives each one its own mistakes */
} Painter;

typedef struct Mover {
    Class class;
    guint32 colour;
    double x, speed, y, width, height;
} Mover;

/* From the back to the front. */
static const Mover movers[] = {
    {PERSON, 0xD9534F, 150, 1.4, 176, 20, 60},
    {PERSON, 0x3B6FB6, 470, -1.1, 180, 20, 60},
    {CAR, 0xF0B429, 470, -5.5, 240, 124, 50},
    {CAR, 0xC8372D, 30, 6.5, 278, 156, 62},
};

static void set_colour(cairo_t *cairo, guint32 colour)
{
    cairo_set_source_rgb(cairo, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                         (colour & 255) / 255.0);
}

/* Fills the path, in the image with the colour and in the labels with the class. */
static void paint(Painter *painter, Class class, guint32 colour)
{
    set_colour(painter->cairo, painter->layer == IMAGE ? colour : class * 0x010101U);
    if (painter->layer == PREDICTION) {
        const double wander = sin(painter->frame * 0.17 + painter->shapes * 1.9);
        cairo_set_line_width(painter->cairo, 3.5 + 3 * wander);
        cairo_stroke_preserve(painter->cairo);
    }
    cairo_fill(painter->cairo);
    painter->shapes++;
}

/* Fills the path in the image alone: windows and markings belong to what they lie on. */
static void decorate(Painter *painter, guint32 colour)
{
    set_colour(painter->cairo, colour);
    if (painter->layer == IMAGE)
        cairo_fill(painter->cairo);
    cairo_new_path(painter->cairo);
}

static void circle(cairo_t *cairo, double x, double y, double radius)
{
    cairo_new_sub_path(cairo);
    cairo_arc(cairo, x, y, radius, 0, 2 * G_PI);
}

static void rounded(cairo_t *cairo, double x, double y, double width, double height, double radius)
{
    cairo_new_sub_path(cairo);
    cairo_arc(cairo, x + width - radius, y + radius, radius, -G_PI / 2, 0);
    cairo_arc(cairo, x + width - radius, y + height - radius, radius, 0, G_PI / 2);
    cairo_arc(cairo, x + radius, y + height - radius, radius, G_PI / 2, G_PI);
    cairo_arc(cairo, x + radius, y + radius, radius, G_PI, 1.5 * G_PI);
    cairo_close_path(cairo);
}

static void draw_building(Painter *painter, int x, int width, int height, guint32 colour)
{
    cairo_rectangle(painter->cairo, x, HORIZON - height, width, height);
    paint(painter, BUILDING, colour);
    for (int y = HORIZON - height + 12; y < HORIZON - 26; y += 26)
        for (int left = x + 11; left < x + width - 18; left += 24)
            cairo_rectangle(painter->cairo, left, y, 13, 16);
    decorate(painter, 0xEAF3FA);
}

static void draw_tree(Painter *painter, double x)
{
    cairo_rectangle(painter->cairo, x - 4, HORIZON - 40, 8, 48);
    paint(painter, TREE, 0x6B4A2F);
    circle(painter->cairo, x - 16, HORIZON - 52, 22);
    circle(painter->cairo, x + 16, HORIZON - 54, 23);
    circle(painter->cairo, x, HORIZON - 76, 25);
    paint(painter, TREE, 0x4C9A52);
}

static void draw_street(Painter *painter)
{
    cairo_t *cairo = painter->cairo;
    cairo_rectangle(cairo, 0, 0, WIDTH, HEIGHT);
    paint(painter, SKY, 0xA8D4F2);
    draw_building(painter, 8, 112, 150, 0xB9775A);
    draw_building(painter, 128, 88, 104, 0xD8B98A);
    draw_building(painter, 306, 136, 176, 0x7D8FA6);
    draw_building(painter, 526, 112, 124, 0xC48F8F);
    cairo_rectangle(cairo, 0, HORIZON, WIDTH, KERB - HORIZON);
    paint(painter, PAVEMENT, 0xC9C4BA);
    cairo_rectangle(cairo, 0, KERB, WIDTH, HEIGHT - KERB);
    paint(painter, ROAD, 0x55595F);
    for (int x = 10; x < WIDTH; x += 70)
        cairo_rectangle(cairo, x, 300, 38, 4);
    decorate(painter, 0xF2F2F2);
    draw_tree(painter, 260);
    draw_tree(painter, 484);
}

static void draw_car(Painter *painter, const Mover *car)
{
    cairo_t *cairo = painter->cairo;
    const double x = car->x, y = car->y, w = car->width, h = car->height;
    rounded(cairo, x + 0.2 * w, y, 0.58 * w, 0.6 * h, 0.25 * h);
    rounded(cairo, x, y + 0.38 * h, w, 0.44 * h, 0.15 * h);
    paint(painter, CAR, car->colour);
    circle(cairo, x + 0.22 * w, y + 0.8 * h, 0.2 * h);
    circle(cairo, x + 0.78 * w, y + 0.8 * h, 0.2 * h);
    paint(painter, CAR, 0x1E1F22);
    rounded(cairo, x + 0.26 * w, y + 0.1 * h, 0.21 * w, 0.27 * h, 3);
    rounded(cairo, x + 0.51 * w, y + 0.1 * h, 0.21 * w, 0.27 * h, 3);
    decorate(painter, 0xD5EAF7);
}

static void draw_person(Painter *painter, const Mover *person)
{
    cairo_t *cairo = painter->cairo;
    const double x = person->x, y = person->y, w = person->width, h = person->height;
    /* In front of a tree, the prediction takes a person for a part of it. */
    const gboolean is_missed = painter->layer == PREDICTION && fabs(x + w / 2 - 484) < 14;
    const Class class = is_missed ? TREE : PERSON;
    const double step = 0.15 * w * (1 + sin(painter->frame * 0.5));
    cairo_rectangle(cairo, x + step, y + 0.55 * h, 0.3 * w, 0.45 * h);
    cairo_rectangle(cairo, x + 0.7 * w - step, y + 0.55 * h, 0.3 * w, 0.45 * h);
    paint(painter, class, 0x2F3542);
    rounded(cairo, x, y + 0.22 * h, w, 0.4 * h, 5);
    paint(painter, class, person->colour);
    circle(cairo, x + w / 2, y + 0.11 * h, 0.11 * h);
    paint(painter, class, 0xE0AC8B);
}

static Mover mover_at(gsize index, int frame)
{
    Mover mover = movers[index];
    mover.x += mover.speed * frame;
    return mover;
}

static gboolean write_frame(const char *folder, Layer layer, int frame)
{
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
    Painter painter = {cairo_create(surface), layer, frame};
    /* A blend of two class ids would be a third class. */
    cairo_set_antialias(painter.cairo,
                        layer == IMAGE ? CAIRO_ANTIALIAS_GOOD : CAIRO_ANTIALIAS_NONE);
    draw_street(&painter);
    for (gsize i = 0; i < G_N_ELEMENTS(movers); i++) {
        const Mover mover = mover_at(i, frame);
        (mover.class == CAR ? draw_car : draw_person)(&painter, &mover);
    }
    g_autofree char *path = g_strdup_printf("%s/%s/%04d.png", folder, layer_folders[layer], frame);
    const cairo_status_t status = cairo_surface_write_to_png(surface, path);
    if (status != CAIRO_STATUS_SUCCESS)
        g_printerr("%s: %s\n", path, cairo_status_to_string(status));
    cairo_destroy(painter.cairo);
    cairo_surface_destroy(surface);
    return status == CAIRO_STATUS_SUCCESS;
}

static gboolean write_text(const char *folder, const char *name, const GString *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(path, text->str, (gssize)text->len, &error))
        g_printerr("%s\n", error->message);
    return !error;
}

static gboolean write_tables(const char *folder)
{
    g_autoptr(GString) table = g_string_new(NULL);
    for (Class class = 0; class < CLASSES; class ++)
        g_string_append_printf(table, "%s %s\n", classes[class].colour, classes[class].name);
    g_autoptr(GString) boxes = g_string_new("frame,label,id,x,y,w,h\n");
    for (int frame = 0; frame < FRAMES; frame++) {
        for (gsize i = 0; i < G_N_ELEMENTS(movers); i++) {
            const Mover mover = mover_at(i, frame);
            g_string_append_printf(boxes, "%d,%s,%zu,%g,%g,%g,%g\n", frame,
                                   classes[mover.class].name, i + 1, mover.x, mover.y, mover.width,
                                   mover.height);
        }
    }
    return write_text(folder, "classes.txt", table) && write_text(folder, "boxes.csv", boxes);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        g_printerr("usage: scene FOLDER\n");
        return 2;
    }
    for (Layer layer = 0; layer < LAYERS; layer++) {
        g_autofree char *folder = g_build_filename(argv[1], layer_folders[layer], NULL);
        g_mkdir_with_parents(folder, 0777);
        for (int frame = 0; frame < FRAMES; frame++)
            if (!write_frame(argv[1], layer, frame))
                return 1;
    }
    return !write_tables(argv[1]);
}
