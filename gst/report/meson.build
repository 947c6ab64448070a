support_sources += files(
  'compare.c',
  'html.c',
  'merge.c',
  'read.c',
  'shards.c',
  'write.c',
)

# The web page's style sheet and script are compiled in, so that nothing is installed beside the plugin.
support_sources += import('gnome').compile_resources('page_resources', 'page.gresource.xml',
  c_name: 'vops_page', source_dir: meson.current_source_dir())
