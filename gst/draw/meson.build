support_sources += files(
  'charts.c',
  'dashboard.c',
  'masks.c',
  'overlay.c',
  'pen.c',
  'thumbnails.c',
)
