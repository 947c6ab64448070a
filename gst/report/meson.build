support_sources += files(
  'html.c',
  'merge.c',
  'read.c',
  'write.c',
)
