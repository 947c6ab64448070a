/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Annotation files: what regionattach reads and regionlog writes. */
#include "support/boxes.h"

#define TWO_FRAMES                                                                                 \
    "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=100,height=50,framerate=25/1"

/* JSON is written here with ' for ". */
static const char *file_of(const char *name, const char *contents)
{
    g_autofree char *text = g_strdelimit(g_strdup(contents), "'", '"');
    return scratch_file(name, text);
}

/* Two frames of 100x50, named a and b. */
static char *named_frames(void)
{
    for (int i = 0; i < 2; i++)
        launch_expect_success(TWO_FRAMES " ! pngenc snapshot=true ! filesink location=%s",
                              scratch_file(i ? "pictures/b.png" : "pictures/a.png", NULL));
    return g_strdup_printf("foldersrc location=%s ! pngdec", scratch_file("pictures", NULL));
}

static void expect_read_from(const char *source, const char *path, const char *options,
                             const char *expected)
{
    const char *log = scratch_file("read.jsonl", NULL);
    launch_expect_success("%s ! regionattach location=%s %s ! regionlog location=%s ! fakesink",
                          source, path, options, log);
    g_autofree char *got = logged_boxes(log);
    fail_unless(g_str_equal(got, expected), "got \"%s\", not \"%s\"", got, expected);
}

static void expect_read(const char *contents, const char *options, const char *expected)
{
    expect_read_from(TWO_FRAMES, file_of("boxes.txt", contents), options, expected);
}

static void expect_refused(const char *contents, const char *words)
{
    launch_expect_error(words, TWO_FRAMES " ! regionattach location=%s ! fakesink",
                        file_of("boxes.txt", contents));
}

GST_START_TEST(mot_is_read_as_it_comes)
{
    static const char truth[] =
        "2,1,-3,4.5,10,20,1,1,0.8\n1,1,1,2,3,4,1,1,1\n1,7,5,6,7,8,0,2,0.5\n";
    expect_read(truth, "", "1,2,3,4 1 #1 1;5,6,7,8 2 #7 0|-3,4.5,10,20 1 #1 1|");
    g_autofree char *options = g_strdup_printf("min-confidence=1 classes-location=%s",
                                               scratch_file("names.txt", "1 walker\n2 rider\n"));
    expect_read(truth, options, "1,2,3,4 walker #1 1|-3,4.5,10,20 walker #1 1|");
    expect_read("2,-1,1,2,3,4,-0.5\n9,-1,1,1,1,1,1", "", "|1,2,3,4 -0.5|");
    expect_read("1,3,1,2,3,4,-1,-1,-1,-1\n2,3,1,2,3,4,1,12,5.5,0\n", "",
                "1,2,3,4 #3|1,2,3,4 #3 1|");
    expect_read("frame, id, bb_left, bb_top, bb_width, bb_height\n1, 3, 1, 2, 3, 4\n", "",
                "1,2,3,4 #3||");
}
GST_END_TEST

GST_START_TEST(tables_are_read_however_they_were_saved)
{
    static const char *const spellings[] = {
        "frame,x,y,w,h,label\n0,1.5,2,3,4,big cat\n1,-5,6,7,8.25,dog\n",
        "\xef\xbb\xbf"
        "Frame;X;Y;Width;Height;Label\r\n1;-5;6;7;8,25;dog\r\n;;;;;\r\n0;1,5;2;3;4;big cat",
        "```csv\nframe,x,y,w,h,label\n,px,px,px,px,\n0,1.5,2,3,4,big cat\n1,-5,6,7,8.25,dog\n```\n",
        "sep=|\nlabel|frame|x|y|w|h\nbig cat|0|1.5|2|3|4|\ndog|1|-5|6|7|8.25|\n",
        "My boxes, 2024\n\nframe\tx (px)\ty (px)\tw\th\tclass\r0\t1.5\t2\t3\t4\tbig cat\r"
        "# a note\r1\t\u22125\t6\t7\t8.25\tdog\r",
        "'0','1,5','2','3','4','big cat'\n'1','-5','6','7','8,25','dog'\n",
        "# frame xmin ymin xmax ymax label\n0  1.5 2 4.5 6 'big cat'\n1.0e0 -5 6 2 14.25 dog\n",
        ",frame,cx,cy,w,h,label\n0,0,3,4,3,4,big cat\n,frame,cx,cy,w,h,label\n"
        "1,1,-1.5,10.125,7,8.25, dog \n",
    };
    static const char expected[] = "1.5,2,3,4 big cat|-5,6,7,8.25 dog|";
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++)
        expect_read(spellings[i], "", expected);
    static const char *const encodings[] = {"UTF-16", "UTF-16BE", "UTF-16LE", "WINDOWS-1252"};
    for (gsize i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize size;
        g_autofree char *bytes = g_convert("x,y,w,h,label\n1,2,3,4,café\n", -1, encodings[i],
                                           "UTF-8", NULL, &size, NULL);
        const char *path = scratch_file("encoded.csv", NULL);
        fail_unless(g_file_set_contents(path, bytes, size, NULL));
        expect_read_from(TWO_FRAMES, path, "", "1,2,3,4 café|1,2,3,4 café|");
    }
    expect_read("1,2,4,6\n", "box-format=xyxy", "1,2,3,4|1,2,3,4|");
    expect_read("frame;x;y;w;h\n0;1.001,5;2;1.000;4\n1;;;;\n", "", "1001.5,2,1000,4||");
}
GST_END_TEST

GST_START_TEST(json_is_read)
{
    expect_read(
        "{'frame':1,'rois':[{'x':1,'y':2,'w':3,'h':4,'label':' a ','id':3,'confidence':0.9}]}"
        "\n\n{'frame':0,'rois':[]}\n",
        "", "|1,2,3,4 a #3 0.9|");
    expect_read("[{'resolution':{}},{'objects':[{'x':1,'y':2,'w':3,'h':4,"
                "'detection':{'label':'car','confidence':5e-1}}]}]",
                "", "|1,2,3,4 car 0.5|");
    expect_read("[[1,2,3,4]]", "", "1,2,3,4|1,2,3,4|");
    expect_read("[{'image_id':1,'category_id':18,'bbox':[1,2,3,4],'score':0.25}]", "",
                "|1,2,3,4 18 0.25|");
}
GST_END_TEST

static const char coco[] =
    "{'annotations':[{'id':5,'image_id':9,'category_id':3,'bbox':[1,2,3.5,4],'iscrowd':1},"
    "{'id':6,'image_id':'8','category_id':3,'segmentation':[[10,10,20,10,20,30]]}],"
    "'images':[{'id':9,'file_name':'x\\\\b.JPG'},{'id':8,'file_name':'a.jpg'}],"
    "'categories':[{'id':3,'name':'car'}]}";

GST_START_TEST(frames_match_by_name_where_both_have_one)
{
    g_autofree char *named = named_frames();
    const char *path = file_of("coco.json", coco);
    static const char in_order[] = "1,2,3.5,4 car #5|10,10,10,20 car #6|";
    expect_read_from(named, path, "", "10,10,10,20 car #6|1,2,3.5,4 car #5|");
    expect_read_from(named, path, "match=number", in_order);
    expect_read_from(TWO_FRAMES, path, "", in_order);
    expect_read_from(named,
                     file_of("tf.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\n"
                                       "b.png,100,50,cat,1,2,4,6\n"),
                     "", "|1,2,3,4 cat|");
    launch_expect_error("matches no frame: it has names such as \"c\", and the stream has \"a\"",
                        "%s ! regionattach location=%s ! fakesink", named,
                        file_of("other.csv", "c.png,1,2,3,4\n"));
    launch_expect_error("either x/a or y/a", "%s ! regionattach location=%s ! fakesink", named,
                        file_of("twice.csv", "x/a.png,1,2,3,4\ny/a.png,1,2,3,4\n"));
    expect_refused("7,1,1,2,3,4,1\n", "matches no frame: it begins with frame 6");
}
GST_END_TEST

/* A source of frames of 100x50 with those names. */
static char *frames_named(const char *folder, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++) {
        g_autofree char *path = g_strdup_printf("%s/%s.png", folder, *name);
        launch_expect_success(TWO_FRAMES " ! pngenc snapshot=true ! filesink location=%s",
                              scratch_file(path, NULL));
    }
    return g_strdup_printf("foldersrc location=%s", scratch_file(folder, NULL));
}

static void expect_numbered(const char *source, const char *options, const char *contents,
                            const char *expected)
{
    g_autofree char *line = g_strdup_printf("%s %s ! pngdec", source, options);
    expect_read_from(line, file_of("numbered.txt", contents), "", expected);
}

static void expect_text(const char *path, const char *expected)
{
    g_autofree char *text = read_text(path);
    fail_unless_equals_string(text, expected);
}

GST_START_TEST(a_shard_keeps_the_numbers_of_its_frames)
{
    static const char mot[] = "1,1,1,1,1,1,1\n2,1,2,2,2,2,1\n3,1,3,3,3,3,1\n4,1,4,4,4,4,1\n";
    g_autofree char *whole = frames_named("whole", "001 002 003 004");
    expect_numbered(whole, "shard=1/2", mot, "2,2,2,2 #1 1|4,4,4,4 #1 1|");
    expect_numbered(whole, "shard=2/3", mot, "3,3,3,3 #1 1|");
    expect_numbered(whole, "shard=0/2", "2,5,5,5,5\n1,6,6,6,6\n", "|5,5,5,5|");
    g_autofree char *lettered = frames_named("lettered", "a7 b9 c");
    expect_numbered(lettered, "shard=1/2", "{'rois':[]}\n{'rois':[[1,2,3,4]]}", "1,2,3,4|");
    g_autofree char *as_labels = g_strdup_printf("%s shard=1/2 ! labeldec map=binary", whole);
    expect_read_from(as_labels, file_of("labels.txt", mot), "", "2,2,2,2 #1 1|4,4,4,4 #1 1|");

    const char *log = scratch_file("shard.txt", NULL);
    launch_expect_success("%s shard=1/2 ! pngdec ! regionattach rois=1,2,3,4 ! regionlog "
                          "format=mot location=%s ! fakesink",
                          whole, log);
    expect_text(log, "2,-1,1,2,3,4,-1,-1,-1,-1\n4,-1,1,2,3,4,-1,-1,-1,-1\n");
}
GST_END_TEST

GST_START_TEST(part_of_a_sequence_must_say_how_it_is_numbered)
{
    static const char table[] = "0,1,1,1,1\n1,2,2,2,2\n6,7,7,7,7\n7,8,8,8,8\n8,9,9,9,9\n";
    g_autofree char *late = frames_named("late", "000007 000008");
    g_autofree char *gaps = frames_named("gaps", "f1_left f7_left");
    for (int i = 0; i < 2; i++)
        launch_expect_error("set numbering=from-1",
                            "%s ! pngdec ! regionattach location=%s match=%s ! fakesink",
                            i ? late : gaps, file_of("part.csv", table), i ? "auto" : "number");
    expect_numbered(late, "numbering=from-1", table, "7,7,7,7|8,8,8,8|");
    expect_numbered(late, "numbering=from-1 shard=1/2", "8,1,1,2,3,4,1", "1,2,3,4 #1 1|");
    expect_numbered(late, "numbering=from-0", table, "8,8,8,8|9,9,9,9|");
    expect_numbered(late, "numbering=order", table, "1,1,1,1|2,2,2,2|");
    expect_numbered(gaps, "numbering=from-1", table, "1,1,1,1|7,7,7,7|");

    expect_numbered(late, "", "000008.jpg,1,2,3,4", "|1,2,3,4|");
    expect_numbered(late, "", "[{'image_id':8,'bbox':[1,2,3,4]}]", "|1,2,3,4|");
    expect_numbered(late, "", "1,2,3,4", "1,2,3,4|1,2,3,4|");
    g_autofree char *zero = frames_named("zero", "0");
    launch_expect_error("0.png has no number that is 1 or more", "%s numbering=from-1 ! fakesink",
                        zero);
}
GST_END_TEST

static void expect_warned(const char *contents, const char *words)
{
    launch_expect_warning(words, TWO_FRAMES " ! regionattach location=%s ! fakesink",
                          file_of("boxes.txt", contents));
}

GST_START_TEST(other_tools_tables_are_understood)
{
    static const char both[] = "1,2,3,4 cat 0.5;5,6,1,1 dog 1|1,2,3,4 cat 0.5;5,6,1,1 dog 1|";
    expect_read(",xmin,ymin,xmax,ymax,confidence,class,name\n"
                "0,1,2,4,6,0.5,15,cat\n3,5,6,6,7,1,16,dog\n",
                "", both);
    expect_read(",xmin,ymin,xmax,ymax,class,name,frame\n0,1,2,4,6,15,cat,1\n0,1,2,4,6,16,dog,0\n",
                "", "1,2,3,4 dog|1,2,3,4 cat|");
    expect_read("frame,x,y,w,h,name\n1,1,2,3,4,cat\n", "", "|1,2,3,4 cat|");
    expect_read("1,10,20,30,40,2\n0,1,2,3,4,5\n", "format=csv", "1,2,3,4 5|10,20,30,40 2|");
    expect_read("frame,xcenter,ycenter,width,height\n1,0.5,0.5,0.25,1\n", "", "|37.5,0,25,50|");
    expect_read("frame,x,y,w,h\n0,0.25,0.25,0.5,0.5\n1,0,0,2,2\n", "",
                "0.25,0.25,0.5,0.5|0,0,2,2|");

    g_autofree char *named = named_frames();
    expect_read_from(named,
                     file_of("open.csv", "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax\n"
                                         "b,xclick,/m/01,1,0.25,0.75,0.5,1\n"),
                     "", "|25,25,50,25 /m/01 1|");
    expect_read_from(named, file_of("shot.csv", "x,y,w,h,shot\n1,2,3,4,b.jpg\n"), "", "|1,2,3,4|");
}
GST_END_TEST

GST_START_TEST(a_table_that_would_be_misread_is_reported)
{
    expect_refused("Boxes\nfrmae,x,y,w,h\n1,1,2,3,4\n",
                   "line 2: no column names the frames; is \"frmae\" meant to be \"frame\"?");
    expect_refused("x,y,w,h,File nme\n1,2,3,4,a\n", "meant to be \"filename\"");
    expect_refused("frame,id,x,y,widht,h\n1,1,1,2,3,4\n", "line 1: the header's x, y, h are not");
    expect_refused("xmin,ymin,xmax,ymxa,width,height\n1,2,3,4,100,50\n", "not the four sides");
    expect_refused(",x,y,w,h\n0,1,2,3,4\n0,1,2,3,4\n",
                   "line 3: no column names the frames, and the first column is not a row number");
    expect_refused("0,10,20,30,40,2\n", "frame,x,y,w,h,label, set format=csv");
    expect_warned("1,10,20,30,40,2\n", "read as MOT's");
    expect_warned("Bild,x,y,w,h\n1,1,2,3,4\n", "\"Bild\" is ignored, so the boxes go on every");
    expect_warned("name,class,x,y,w,h\ncat,15,1,2,3,4\n", "\"name\" is read as the picture's");
    expect_warned("x,y,w,h\n0,0,0.5,0.5\n0,0,0.5,1\n0,0,1,1.5\n", "2 of its 3 boxes look like");
    expect_warned("frame,x,y,w,h,lable\n1,1,2,3,4,cat\n", "did you mean \"label\"?");
    launch_expect_error("not the four sides", TWO_FRAMES " ! roisum rois-location=%s ! fakesink",
                        file_of("zones.csv", "xmin,ymin,xmax,ymxa\n1,2,3,4\n"));
}
GST_END_TEST

static const char voc[] =
    "<?xml version='1.0'?>\n<annotation><filename>b.jpg</filename>\n<object><name>R&amp;D</name>\n"
    "<bndbox><ymin>2</ymin><xmin> 1.5 </xmin><xmax>4,5</xmax><ymax>6</ymax></bndbox>\n"
    "<part><name>head</name><bndbox><xmin>9</xmin></bndbox></part></object></annotation>";

GST_START_TEST(folders_are_read)
{
    g_autofree char *named = named_frames();
    scratch_file("yolo/b.TXT", "1 0.5 0.5 0.2 0.4 0.75\r\n0 0.1 0.1 0.3 0.1 0.3 0.5\r\n");
    scratch_file("yolo/README.txt", "Exported today");
    const char *yolo = scratch_file("yolo", NULL);
    expect_read_from(named, yolo, "", "|40,15,20,20 1 0.75;10,5,20,20 0|");
    scratch_file("yolo/a.txt", "");
    scratch_file("yolo/classes.txt", "cat\nbig dog\n");
    expect_read_from(TWO_FRAMES, yolo, "", "|40,15,20,20 big dog 0.75;10,5,20,20 cat|");

    scratch_file("voc/renamed.xml", voc);
    expect_read_from(named, scratch_file("voc", NULL), "", "|1.5,2,3,4 R&D|");

    scratch_file("pixels/a.txt", "0 0.5 0.5 0.2 0.4\n0 50 25 20 20\n");
    launch_expect_error("a.txt, line 2: 50 is not a share",
                        TWO_FRAMES " ! regionattach location=%s ! fakesink",
                        scratch_file("pixels", NULL));
    launch_expect_error("holds no YOLO (.txt) or VOC (.xml) files",
                        TWO_FRAMES " ! regionattach location=%s ! fakesink",
                        scratch_file("pictures", NULL));
}
GST_END_TEST

GST_START_TEST(errors_name_the_file_and_the_line)
{
    expect_refused("1,1,1,2,3,4\n\n2,1,1,x,3,4\n", "boxes.txt, line 3: \"x\" in column 4 is not");
    expect_refused("1,1,1,2,3,4\n2,1,1,2\n", "line 2: column 5 is empty");
    expect_refused("0,1,1,2,3,4\n", "line 1: it has frame 0, but MOT counts frames from 1");
    expect_refused("frame,x,y,w,h\n0.5,1,2,3,4\n", "line 2: \"0.5\" in column 1 is not a whole");
    expect_refused("x,y,w,h\n1,2,-3,4\n", "line 2: the box has a negative width");
    expect_refused("x,y,w,h\n'1,234',2,3,4\n", "line 2: the comma in \"1,234\" may mark");
    expect_refused("x,y,w,h\n#DIV/0!,2,3,4\n1,2,3,4\n", "line 2: \"#DIV/0!\" in column 1");
    expect_refused("1;2;3;4\n####;2;3;4\n", "line 2: \"####\" in column 1");
    expect_refused("1,2,3\n", "line 1: its 3 values are not a box");
    expect_refused("", "holds no boxes");
    expect_refused("{'rois':[]}\n{'rois':[[1,2,3]]}\n", "line 2: box 1: a box must be four");
    expect_refused("{'rois':[]}\n{'rois':\n[1,,]}\n", "line 3: it is not JSON");
    expect_refused("{'rois':[]}\n{'rois':[\n{'rois':[]}", "line 3: it is not JSON");
    expect_refused("\n{'type':'annotations','x':[1,2],'images':[{'id':1}],\n'annotations':[\n"
                   "{'image_id':1,'note':'[,',\n'bbox':[1,2,3,4]},\n\n{'image_id':4}]}",
                   "line 7: annotation 2: its \"image_id\" (4) matches no image");
    expect_refused("{'images':[{'id':1},\n{'id':1}],'annotations':[]}", "line 2: image 2 has no");
    expect_refused("[\n{'image_id':0}]", "line 2: annotation 1: it has neither");
    expect_refused("[[1,2,3,4],\n[1,2]]", "line 2: box 2: a box must be");
    expect_refused("[{'rois':[]},\n\n{'rois':[1]}]", "line 3: entry 2: box 1");
    expect_refused("{'version':'5','shapes':[\n{}]}", "line 2: shape 1: its \"points\" are not");
    expect_refused("[{'image_id':0,'segmentation':{'size':[2,2],'counts':'9'}}]", "are damaged");
    expect_refused("[{'image_id':0,'segmentation':{'size':[99999,2],'counts':''}}]",
                   "32768 a side");
    expect_refused("<annotation>\n<object>\n<bndbox><xmin>a</xmin>\n", "line 3: \"a\" in <xmin>");
    expect_refused("<annotation>\n<object></object></annotation>", "line 2: the object has no");
    expect_refused("<annotation>\n<object>", "ended unexpectedly");
    g_autofree char *deep = g_strnfill(100000, '[');
    expect_refused(deep, "deeper than the limit of 64");
    g_autoptr(GString) xml = g_string_new("<annotation>");
    for (int i = 0; i < 100; i++)
        g_string_append(xml, "<a>");
    expect_refused(xml->str, "deeper than the limit of 64");

    const char *huge = scratch_file("huge.txt", "");
    fail_unless(truncate(huge, (1 << 30) + 1) == 0);
    launch_expect_error("limit of 1 GiB", TWO_FRAMES " ! regionattach location=%s ! fakesink",
                        huge);
    launch_expect_error("not a text file",
                        TWO_FRAMES " ! regionattach location=/dev/zero ! fakesink");
}
GST_END_TEST

GST_START_TEST(another_size_draws_a_warning)
{
    g_autofree char *launch = g_strdup_printf(
        "regionattach location=%s", file_of("size.jsonl", "{'width':9,'height':8,'rois':[]}"));
    GstHarness *stream = stream_new(launch, VIDEO, "GRAY8", 4, 4);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "picture of 9x8, but frame 0 is 4x4");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(another_size_is_refused_or_scaled)
{
    static const char larger[] =
        "{'images':[{'id':1,'file_name':'a.jpg','width':200,'height':200}],'annotations':["
        "{'image_id':1,'bbox':[20,20,40,40],'segmentation':[[20,20,60,20,60,60,20,60]]}]}";
    expect_refused(larger, "200x200, but frame a is 100x50; if it was resized since, set on-other");
    expect_read(larger, "on-other-size=scale", "10,5,20,10||");
    launch_expect_error("on its side",
                        TWO_FRAMES " ! regionattach location=%s on-other-size=error ! fakesink",
                        file_of("turned.jsonl", "{'width':50,'height':100,'rois':[]}"));
}
GST_END_TEST

static const char *log_crops(const char *name, const char *options)
{
    const char *path = scratch_file(name, NULL);
    g_autofree char *named = named_frames();
    launch_expect_success("%s ! regionattach location=%s ! regionresize per-region=true width=8 "
                          "height=8 ! regionresize per-region=true width=4 height=4 ! regionlog "
                          "coordinates=source location=%s %s ! fakesink",
                          named, file_of("crops.csv", "0,0,0,10,5\n0,50,25,20,10\n1,0,0,50,50\n"),
                          path, options);
    return path;
}

GST_START_TEST(crops_are_logged_on_their_source_frames)
{
    expect_text(log_crops("crops.txt", "format=mot"),
                "1,-1,0,0,10,5,-1,-1,-1,-1\n1,-1,50,25,20,10,-1,-1,-1,-1\n"
                "2,-1,0,0,50,50,-1,-1,-1,-1\n");
    g_autofree char *named = named_frames();
    expect_read_from(named, log_crops("crops.json", "format=coco"), "",
                     "0,0,10,5 object #1;50,25,20,10 object #2|0,0,50,50 object #3|");
    expect_read_from(named, log_crops("crops", "format=yolo"), "",
                     "0,0,10,5 object;50,25,20,10 object|0,0,50,50 object|");
}
GST_END_TEST

static const char *write_log(const char *name, const char *options)
{
    const char *path = scratch_file(name, NULL);
    launch_expect_success(
        TWO_FRAMES " ! regionattach location=%s ! regionlog location=%s %s ! fakesink",
        file_of("given.jsonl", "{'frame':1,'rois':[{'x':-10,'y':5,'w':30.5,'h':20,"
                               "'label':'=a,b','id':3,'confidence':0.5},"
                               "{'x':50,'y':0,'w':50,'h':50,'label':'dog'}]}"),
        path, options);
    return path;
}

GST_START_TEST(every_format_is_written_and_read_back)
{
    static const char whole[] = "|-10,5,30.5,20 =a,b #3 0.5;50,0,50,50 dog|";
    expect_read_from(TWO_FRAMES, write_log("log.jsonl", ""), "", whole);

    const char *path = write_log("log.CSV", "");
    expect_text(path, "frame,pts,name,x,y,w,h,label,id,confidence\n"
                      "1,40000000,,-10,5,30.5,20,\"'=a,b\",3,0.5\n1,40000000,,50,0,50,50,dog,,\n");
    expect_read_from(TWO_FRAMES, path, "", whole);

    path = write_log("log.txt", "format=mot");
    expect_text(path, "2,3,-10,5,30.5,20,0.5,-1,-1,-1\n2,-1,50,0,50,50,-1,-1,-1,-1\n");
    expect_read_from(TWO_FRAMES, path, "", "|-10,5,30.5,20 #3 0.5;50,0,50,50|");

    path = write_log("log.json", "format=coco");
    expect_read_from(TWO_FRAMES, path, "", "|-10,5,30.5,20 =a,b #3 0.5;50,0,50,50 dog #2|");

    g_autofree char *options =
        g_strdup_printf("format=yolo picture-names=f{frame}.png classes-location=%s", path);
    write_log("numbered", options);
    expect_text(scratch_file("numbered/f000001.txt", NULL),
                "1 0.1025 0.3 0.205 0.4 0.5\n2 0.75 0.5 0.5 1\n");
    write_log("labels", "format=yolo");
    expect_text(scratch_file("labels/000000.txt", NULL), "");
    expect_text(scratch_file("labels/classes.txt", NULL), "=a,b\ndog\n");
}
GST_END_TEST

GST_START_TEST(a_log_that_would_be_wrong_is_refused)
{
#define LOGGED(options) TWO_FRAMES " ! regionattach rois=1,1,1,1 ! regionlog " options " ! fakesink"
    launch_expect_error("name a folder", LOGGED("format=yolo"));
    launch_expect_error("cannot write /missing/a.json",
                        LOGGED("format=coco location=/missing/a.json"));
    launch_expect_error("two frames would be the picture a.jpg",
                        LOGGED("format=coco picture-names=a.jpg location=/dev/null"));
    launch_expect_error("does not list the label \"object\"",
                        LOGGED("format=coco location=/dev/null classes-location=%s"),
                        scratch_file("cats.txt", "cat\n"));
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, mot_is_read_as_it_comes);
    tcase_add_test(tests, tables_are_read_however_they_were_saved);
    tcase_add_test(tests, json_is_read);
    tcase_add_test(tests, frames_match_by_name_where_both_have_one);
    tcase_add_test(tests, a_shard_keeps_the_numbers_of_its_frames);
    tcase_add_test(tests, part_of_a_sequence_must_say_how_it_is_numbered);
    tcase_add_test(tests, other_tools_tables_are_understood);
    tcase_add_test(tests, a_table_that_would_be_misread_is_reported);
    tcase_add_test(tests, folders_are_read);
    tcase_add_test(tests, errors_name_the_file_and_the_line);
    tcase_add_test(tests, another_size_draws_a_warning);
    tcase_add_test(tests, another_size_is_refused_or_scaled);
    tcase_add_test(tests, crops_are_logged_on_their_source_frames);
    tcase_add_test(tests, every_format_is_written_and_read_back);
    tcase_add_test(tests, a_log_that_would_be_wrong_is_refused);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "annotations", add_tests);
}
