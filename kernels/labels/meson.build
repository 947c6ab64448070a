kernel_sources += files('argmax.c', 'argmax_warp.c', 'labels_cuda.c', 'lookup.c', 'plan.c', 'scalar.c')
cuda_sources += files('labels.cu')
avx2_sources += files('rows_avx2.c')
neon_sources += files('rows_neon.c')
