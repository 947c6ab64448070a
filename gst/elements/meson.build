element_sources += files(
  'affinewarp.c',
  'fftconv.c',
  'foldersrc.c',
  'lbprotate.c',
  'maskattach.c',
  'maskextract.c',
  'regionattach.c',
  'regionlog.c',
  'labeldec/decoder.c',
  'labeldec/labeldec.c',
  'labeldec/pngqueue.c',
  'labeldec/wayback.c',
  'regionoverlay/blend.c',
  'regionoverlay/regionoverlay.c',
  'regionresize/planes.c',
  'regionresize/regionresize.c',
  'regionresize/tensor.c',
  'roisum/planes.c',
  'roisum/roisum.c',
  'segconfmat/counting.c',
  'segconfmat/properties.c',
  'segconfmat/results.c',
  'segconfmat/segconfmat.c',
  'segconfmat/view.c',
)

have_tensor_meta = analytics_dep.found() and analytics_dep.version().version_compare('>= 1.26')
element_sources += files(have_tensor_meta ? 'labeldec/tensormeta.c' : 'labeldec/tensormeta_stub.c')
