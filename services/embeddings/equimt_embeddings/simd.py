"""SIMD and prefetch intrinsics that numba does not provide.

LLVM's auto-vectorizer adds aliasing checks and remainder loops, which at 128 dimensions cost as much as the loop
itself. `Lanes` is 16 floats: one register with AVX-512, two with AVX2, four with NEON. Editing this file does not
invalidate numba's cache, so delete `__pycache__` afterwards.
"""

from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # Its stubs expect callers to pass the first argument, which numba does.

LANES = 16
_VECTOR_TYPE = ir.VectorType(ir.FloatType(), LANES)


class Lanes(types.Type):
    """The numba type of a SIMD vector of LANES float32 values."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES_TYPE = Lanes()


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR_TYPE)


def _emit_element_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return a pointer to `array[index]`, where `array` and `index` are the first two `arguments`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _emit_call(builder: Any, name: str, return_type: Any, arguments: Any, **options: Any) -> Any:
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, name), arguments, **options
    )


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Prefetch the cache line of `array[index]`. An out-of-range `index` has no effect."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _emit_element_pointer(context, builder, signature, arguments), cgutils.voidptr_t
        )
        read_flag, high_locality, data_cache = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        _emit_call(
            builder, "llvm.prefetch.p0", ir.VoidType(), [address, read_flag, high_locality, data_cache]
        )

    return types.void(array, types.intp), generate_code


@intrinsic
def load_lanes(_: Any, array: Any, index: Any) -> Any:
    """Return `array[index : index + LANES]` as a SIMD vector."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(
            _emit_element_pointer(context, builder, signature, arguments), _VECTOR_TYPE.as_pointer()
        )
        return builder.load(address, align=4)

    return _LANES_TYPE(array, types.intp), generate_code


@intrinsic
def store_lanes(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Assign the SIMD vector `value` to `array[index : index + LANES]`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _emit_element_pointer(context, builder, signature, arguments), _VECTOR_TYPE.as_pointer()
        )
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.intp, _LANES_TYPE), generate_code


@intrinsic
def broadcast_scalar(_: Any, scalar: Any) -> Any:
    """Return a SIMD vector with `scalar` in every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_lane = builder.insert_element(_VECTOR_TYPE(None), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _LANES_TYPE(types.float32), generate_code


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return `a * b + c`, lane by lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _emit_call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR_TYPE, arguments)

    return _LANES_TYPE(_LANES_TYPE, _LANES_TYPE, _LANES_TYPE), generate_code


@intrinsic
def clip_lanes(_: Any, value: Any, low: Any, high: Any) -> Any:
    """Clip each lane of `value` to the range from `low` to `high`. NaN is preserved."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, low, high = arguments
        value = builder.select(builder.fcmp_ordered(">", low, value), low, value)
        return builder.select(builder.fcmp_ordered("<", high, value), high, value)

    return _LANES_TYPE(_LANES_TYPE, _LANES_TYPE, _LANES_TYPE), generate_code


@intrinsic
def sum_lanes(_: Any, a: Any, b: Any) -> Any:
    """Return the sum of all lanes of `a` and `b`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        terms = [ir.FloatType()(-0.0), builder.fadd(*arguments)]
        return _emit_call(
            builder, f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType(), terms, fastmath=("reassoc",)
        )

    return types.float32(_LANES_TYPE, _LANES_TYPE), generate_code
