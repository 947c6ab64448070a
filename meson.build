project('visionops', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'optimization=3', 'debug=true', 'warning_level=2'])

cc = meson.get_compiler('c')

# Without contraction a table or a scalar result has the same bits on every CPU and compiler.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno',
  '-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wno-missing-field-initializers', language: 'c')

subdir('kernels')

gst_dep = dependency('gstreamer-1.0', version: '>= 1.22', required: get_option('gstreamer'))
if gst_dep.found()
  subdir('gst')
  subdir('pipelines')
endif

if get_option('tests')
  subdir('tests')
endif
