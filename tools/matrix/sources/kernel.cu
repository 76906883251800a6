// The headers of a float32 reduction.
#include "var.h"
#include "misc/cuda_atomic.h"
#include "helper_cuda.h"

__global__ void largest(float* x, float* y) { jittor::cuda_atomic_max(y, x[threadIdx.x]); }
