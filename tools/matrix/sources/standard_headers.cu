// What every kernel of Jittor's takes from the host compiler's library, with nothing of Jittor's own.
#include <cmath>
#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>

__global__ void scale(float* x) { x[threadIdx.x] *= 2; }
