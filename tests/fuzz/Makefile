# The fuzzer, for tests/fuzz/run. It is not in Meson's build, as it needs clang and few of the files.
ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/../..)
WRITERS := gst/formats/sumlog.c
FOLDERS := gst/util gst/model gst/formats gst/scores tests/fuzz
SOURCES := $(filter-out $(WRITERS),$(shell cd $(ROOT) && find $(FOLDERS) -name '*.c')) \
	gst/frame/tensorcaps.c gst/report/read.c gst/report/write.c \
	kernels/core/image.c kernels/core/matrix.c kernels/core/status.c
OBJECTS := $(SOURCES:.c=.o)
LIBRARIES := gstreamer-1.0 gdk-pixbuf-2.0 libdeflate libexif libjpeg libpng libtiff-4 libwebp \
	libwebpdemux libzip pangocairo yajl yaml-0.1

CC := $(shell command -v ccache) clang
SANITIZE := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
CFLAGS := -std=c11 -D_GNU_SOURCE -O1 -gline-tables-only -Wall -Werror -MMD $(SANITIZE) \
	-I$(ROOT)/gst -I$(ROOT)/kernels -I$(ROOT)/kernels/include -idirafter /usr/include/nifti \
	$(shell pkg-config --cflags $(LIBRARIES))

# Nothing here writes the web page, which would bring in all the drawing code.
# KERNELS is the folder of the ordinary libvisionops, which the scores call.
fuzzer: $(OBJECTS)
	$(CC) $(SANITIZE) -Wl,--defsym=vops_report_print_html=0 -o $@ $^ \
		$(shell pkg-config --libs $(LIBRARIES)) -lgif -lnifti2 \
		-L$(KERNELS) -Wl,-rpath,$(KERNELS) -lvisionops

$(OBJECTS): %.o: $(ROOT)/%.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

# Tracing each comparison in their long loops would take nearly all of the time.
gst/model/labelmap.o gst/formats/convkernel/read.o gst/formats/convkernel/shapes.o: CFLAGS += -fno-sanitize-coverage=trace-cmp

-include $(OBJECTS:.o=.d)
