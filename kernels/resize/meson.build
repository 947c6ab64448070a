kernel_sources += files('axis.c', 'fixed.c', 'plan.c', 'resize_cuda.c', 'scalar.c')
avx2_sources += files(
  'byte_weights_avx2.c',
  'copy_avx2.c',
  'dots_avx2.c',
  'enlarge_avx2.c',
  'enlarge_float_avx2.c',
  'fixed_avx2.c',
  'float_avx2.c',
  'float_store_avx2.c',
  'halve_avx2.c',
  'halve_planes_avx2.c',
  'passes.c',
  'passes_avx2.c',
  'pillow_avx2.c',
  'sparse_avx2.c',
  'tiles_avx2.c',
  'words_avx2.c',
)
avx512_sources += files(
  'enlarge_avx512.c',
  'fixed_avx512.c',
  'float_avx512.c',
  'halve_avx512.c',
  'passes_avx512.c',
  'permutes.c',
)
neon_sources += files('filter_neon.c', 'lanes_neon.c')
cuda_sources += files('resize.cu', 'resize_bytes.cu')
