kernel_sources += files('plan.c', 'points.c', 'tree.c')
