kernel_sources += files('plan.c', 'scalar.c', 'slices.c')
avx2_sources += files('blend_avx2.c')
neon_sources += files('blend_neon.c')
