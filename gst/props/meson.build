support_sources += files(
  'classes.c',
  'fileconflicts.c',
  'messages.c',
  'numberlist.c',
  'paramspec.c',
  'settings.c',
  'textoptions.c',
)
