kernel_sources += files('argmax.c', 'argmax_warp.c', 'lookup.c', 'plan.c', 'scalar.c')
avx2_sources += files('rows_avx2.c')
neon_sources += files('rows_neon.c')
