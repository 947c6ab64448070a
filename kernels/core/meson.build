kernel_sources += files(
  'context.c',
  'cpu.c',
  'engine.c',
  'image.c',
  'matrix.c',
  'parallel.c',
  'pool.c',
  'status.c',
  'version.c',
)
neon_sources += files('rows_neon.c')
