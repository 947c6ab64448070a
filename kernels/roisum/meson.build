kernel_sources += files('plan.c', 'roisum_cuda.c', 'scalar.c', 'schedule.c', 'sweep.c', 'task.c')
avx2_sources += files(
  'boxes_avx2.c',
  'columns_avx2.c',
  'direct_avx2.c',
  'floats_avx2.c',
  'planes_avx2.c',
  'prefix_avx2.c',
)
avx512_sources += files(
  'boxes_avx512.c',
  'engine_avx512.c',
  'planes_avx512.c',
  'quads_avx512.c',
  'strided_avx512.c',
)
neon_sources += files('table_neon.c')
cuda_sources += files('roisum.cu')

# Sums over spans.
kernel_sources += files('spans.c', 'spans_scalar.c')
avx2_sources += files('spans_avx2.c')
neon_sources += files('spans_neon.c')
