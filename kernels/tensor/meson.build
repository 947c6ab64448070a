kernel_sources += files('colour.c', 'fit.c', 'item.c', 'params.c', 'plan.c', 'scalar.c', 'shrink.c',
  'tensor_cuda.c')
cuda_sources += files('tensor.cu')
avx2_sources += files('rows_avx2.c')
avx512_sources += files('rows_avx512.c')
neon_sources += files('rows_neon.c')
