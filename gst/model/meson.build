support_sources += files(
  'blendcheck.c',
  'classes.c',
  'convex.c',
  'datasets.c',
  'fit.c',
  'labelmap.c',
  'pixels.c',
  'pose.c',
  'rle.c',
)
