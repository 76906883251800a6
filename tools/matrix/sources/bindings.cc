// The two files of Jittor's that reach furthest into Python's C API.
#include "pybind/py_var_tracer.cc"
#include "pyjt/py_converter.h"
