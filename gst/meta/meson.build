support_sources += files(
  'aligner.c',
  'boxes.c',
  'boxes_meta.c',
  'common.c',
  'labels.c',
  'mask.c',
  'merge.c',
  'mergemasks.c',
  'move.c',
  'movebox.c',
  'movemask.c',
  'name.c',
  'objectpixels.c',
  'othermetas.c',
  'pictureinfo.c',
  'projection.c',
  'refit.c',
  'register.c',
  'results.c',
  'segments.c',
  'shapes_meta.c',
  'sourcetransform.c',
  'volume.c',
)

if analytics_dep.found()
  support_sources += files('analytics/detection.c', 'analytics/relations.c',
    'analytics/segmentation.c')
else
  support_sources += files('analytics/absent.c')
endif
