support_sources += files(
  'classes.c',
  'fileconflicts.c',
  'numberlist.c',
  'paramspec.c',
  'settings.c',
)
