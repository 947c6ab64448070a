/* A frame's boxes as text. Each function appends. */
#pragma once

#include "formats/boxes/writer.h"

#define VOPS_BOX_CSV_HEADER "frame,pts,name,x,y,w,h,label,id,confidence\n"

void vops_print_jsonl_frame(GString *out, const VopsLoggedFrame *frame);
void vops_print_csv_frame(GString *out, const VopsLoggedFrame *frame);

/* A class of -1 is none. */
void vops_print_mot_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box,
                        int class_number);

/* The box is clipped to the frame, and left out if nothing of it is left. */
void vops_print_yolo_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box,
                         int class_number);

void vops_print_coco_image(GString *out, const VopsLoggedFrame *frame, const char *file_name);

/* runs may be NULL. */
void vops_print_coco_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box, gint64 id,
                         int class_number, const GArray *runs);
