// Jittor does not use NumPy's headers. It has its own copy of the structures, which must agree with them.
#include <Python.h>
#include <cstddef>
#include "pyjt/numpy.h"
#include <numpy/numpyconfig.h>
#undef NPY_FEATURE_VERSION
#define NPY_FEATURE_VERSION NPY_API_VERSION
#include <numpy/ndarraytypes.h>

static_assert(offsetof(jittor::PyArrayDescr_Proxy, elsize) == offsetof(PyArray_Descr, elsize), "elsize moved");
