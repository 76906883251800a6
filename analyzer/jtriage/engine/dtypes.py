"""Jittor's dtypes and its promotion rules, which are not NumPy's."""

BITS = {
    "bool": 8,
    **{f"{kind}{bits}": bits for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    "float16": 16,
    "bfloat16": 16,
    "float32": 32,
    "float64": 64,
}
ALIASES = {"half": "float16", "float": "float32", "double": "float64", "int": "int32", "uint": "uint32"}
#: NumPy has these and Jittor has not.
FOREIGN = ("complex64", "complex128", "float128", "str", "object")

#: Unary ops whose result is a float.
TRANSCENDENTAL = (
    *("log", "exp", "sqrt", "sigmoid", "erf"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"),
)
ROUNDING_TO_INT = ("round_int", "floor_int", "ceil_int")
COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
LOGICAL = ("logical_and", "logical_or", "logical_xor")
BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift")


def is_float(dtype: str) -> bool:
    return "float" in dtype


def is_unsigned(dtype: str) -> bool:
    return dtype.startswith("uint")


def _float_of(bits: int, *operands: str) -> str:
    if bits > 16:
        return f"float{bits}"
    return "bfloat16" if "bfloat16" in operands else "float16"


def unary_dtype(op: str, x: str) -> str:
    if op == "logical_not":
        return "bool"
    if op in TRANSCENDENTAL:
        return _float_of(max(BITS[x], 32) if op == "exp" else BITS[x], x)
    return f"int{BITS[x]}" if op in ROUNDING_TO_INT else x


def binary_dtype(op: str, x: str, y: str, *, x_scalar: bool = False, y_scalar: bool = False) -> str:
    """As wide as the wider operand that is not a scalar, float if either is, and never unsigned."""
    if op in COMPARISONS or op in LOGICAL:
        return "bool"
    bits = BITS[x] if y_scalar else BITS[y] if x_scalar else max(BITS[x], BITS[y])
    if op != "floor_divide" and (is_float(x) or is_float(y) or op == "divide"):
        return _float_of(max(bits, 32) if op == "pow" else bits, x, y)
    return "bool" if x == y == "bool" else f"int{bits}"


def reduce_dtype(op: str, x: str) -> str:
    if x == "bool":
        return "int32"
    if is_float(x) and op in ("add", "mean"):
        return x
    if is_float(x) or op == "mean":
        return f"float{max(BITS[x], 32)}"
    return x


def limits(dtype: str) -> tuple[float, float]:
    """The values that a maximum and a minimum start from."""
    bits = BITS[dtype]
    if dtype == "bool":
        return 0, 1
    if is_float(dtype):
        largest = {16: 32768.0, 32: 3.4028234663852886e38, 64: 1.7976931348623157e308}[bits]
        return -largest, largest
    return (0, 2**bits - 1) if is_unsigned(dtype) else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
