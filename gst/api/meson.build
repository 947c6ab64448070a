# The library for applications. Like the plugins, it links the parts of the support library that it
# needs and keeps their names private. It may be the one that registers the metas, whose functions
# must then stay mapped.
meta_header = files('include/visionops/meta.h')
meta_include = include_directories('include')
meta_sources = files('array.c', 'detection.c', 'frame.c', 'frame_detections.c', 'frame_masks.c',
  'results.c')
meta_lib = shared_library('visionops-meta', meta_sources,
  include_directories: meta_include,
  dependencies: support_dep,
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN')
meta_dep = declare_dependency(link_with: meta_lib, include_directories: meta_include,
  dependencies: gst_dep)
meson.override_dependency('visionops-meta', meta_dep)

install_headers(meta_header, subdir: 'visionops')
import('pkgconfig').generate(meta_lib,
  description: 'Reads and attaches the detections, masks and results of visionops',
  requires: 'gstreamer-1.0')

# The scanner runs a program that loads the library. That fails for another CPU or with a sanitizer,
# and with a GStreamer that has brought its own GLib.
introspection = get_option('introspection').disable_auto_if(meson.is_cross_build() or
  get_option('b_sanitize') != 'none')
introspection_dep = dependency('gobject-introspection-1.0', required: introspection)
have_introspection = introspection_dep.found() and (introspection.enabled() or
  introspection_dep.get_variable('prefix') == gst_dep.get_variable('prefix'))
summary('GObject introspection', have_introspection, bool_yn: true)
if not have_introspection
  subdir_done()
endif

import('gnome').generate_gir(meta_lib,
  sources: meta_header + meta_sources,
  namespace: 'VisionOps',
  nsversion: '1.0',
  identifier_prefix: 'VisionOps',
  symbol_prefix: 'visionops',
  header: 'visionops/meta.h',
  export_packages: 'visionops-meta',
  includes: 'Gst-1.0',
  fatal_warnings: get_option('werror'),
  install: true)
import('python').find_installation().install_sources('python/gi/overrides/VisionOps.py',
  subdir: 'gi/overrides', pure: true)
