executable('scene', 'support/scene.c',
  dependencies: [dependency('cairo'), dependency('glib-2.0'), cc.find_library('m')])

eval_program = executable('visionops-eval',
  'eval/annotated.c', 'eval/compare.c', 'eval/tempfile.c',
  'eval/files.c', 'eval/main.c', 'eval/model.c', 'eval/notice.c', 'eval/options.c',
  'eval/mistakes.c', 'eval/panoptic.c',
  'eval/preprocessing.c', 'eval/run.c', 'eval/table.c', 'eval/truthsize.c',
  c_args: '-DLIBDIR="@0@"'.format(get_option('libdir')),
  dependencies: support_dep,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))
install_man('eval/visionops-eval.1')

executable('embed-library', 'embed_library.c', dependencies: visionops_dep)
executable('embed', 'embed.c', dependencies: gst_dep)
executable('embed-detections', 'embed_detections.c', dependencies: meta_dep)
