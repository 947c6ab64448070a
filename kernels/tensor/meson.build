kernel_sources += files('colour.c', 'item.c', 'params.c', 'plan.c', 'scalar.c', 'tensor_cuda.c')
cuda_sources += files('tensor.cu')
