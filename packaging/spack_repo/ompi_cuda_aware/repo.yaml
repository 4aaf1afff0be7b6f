repo:
  namespace: ompi_cuda_aware
  api: v2.0
