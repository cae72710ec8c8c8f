"""Drives a loop with ctypes alone. Usage: drive_loop.py PATH/libproactor.so"""

import ctypes as c
import sys
from typing import Any, Callable


class Request(c.Structure):
    _fields_ = [
        ("kind", c.c_void_p),
        ("handle", c.c_void_p),
        ("opaque", c.c_uint64 * 8),
    ]


class Result(c.Structure):
    _fields_ = [
        ("error", c.c_int),
        ("native", c.c_int),
        ("bytes", c.c_uint64),
        ("number", c.c_int64),
        ("destroy", c.c_void_p),
        ("type", c.c_uint8),
        ("more", c.c_bool),
        ("reserved", c.c_uint8 * 14),
    ]


Op = c.c_uint64 * 43  # a pro_ffi_op
Pointer = c.c_void_p
Handler = c.CFUNCTYPE(None, Pointer, c.POINTER(Result), Pointer)
MILLISECOND = 1_000_000

lib = c.CDLL(sys.argv[1])


def declare(name: str, returns: Any, *takes: Any) -> Any:
    function = getattr(lib, "pro_" + name)
    function.restype, function.argtypes = returns, takes
    return function


loop_create = declare("loop_create", c.c_int, Pointer, Pointer, Pointer)
loop_run = declare("loop_run", c.c_int, Pointer)
loop_destroy = declare("loop_destroy", c.c_int, Pointer)
socket_pair = declare("socket_pair", c.c_int, Pointer, Pointer, Pointer)
handle_release = declare("handle_release", None, Pointer)
read = declare("read", Request, Pointer, Pointer, c.c_size_t)
write = declare("write", Request, Pointer, Pointer, c.c_size_t)
interval = declare("interval", Request, c.c_int64)
timeout = declare("timeout", Request, Request, c.c_int64)
ffi_submit = declare("ffi_submit", c.c_int, Pointer, Pointer, Request, Handler, Pointer)
cancel = declare("cancel", None, Pointer)
result_release = declare("result_release", None, c.POINTER(Result))
error_name = declare("error_name", c.c_char_p, c.c_int)

loop, near, far = Pointer(), Pointer(), Pointer()
# The garbage collector must leave an op alone until its final completion.
in_flight: dict[int, tuple[Any, Callable[[Result], None]]] = {}


def check(error: int) -> None:
    if error:
        raise OSError(error_name(error).decode())


@Handler
def on_result(op: int, result: Any, _arg: int) -> None:
    _, callback = in_flight[op] if result.contents.more else in_flight.pop(op)
    callback(result.contents)
    result_release(result)


def submit(request: Request, callback: Callable[[Result], None]) -> Any:
    op = Op()
    check(ffi_submit(loop, op, request, on_result, None))
    in_flight[c.addressof(op)] = op, callback
    return op


def on_read(result: Result) -> None:
    print("read", received.raw[: result.bytes].decode())
    silent = timeout(read(near, received, len(received)), MILLISECOND)
    submit(silent, lambda late: print("then", error_name(late.error).decode()))


def on_tick(result: Result) -> None:
    if not result.more:
        print("timer", error_name(result.error).decode())
        submit(write(far, message, len(message)), lambda sent: check(sent.error))
    elif result.number >= 3:
        cancel(timer)


message, received = b"hello", c.create_string_buffer(16)
check(loop_create(c.byref(loop), None, None))
check(socket_pair(loop, c.byref(near), c.byref(far)))
submit(read(near, received, len(received)), on_read)
timer = submit(interval(MILLISECOND), on_tick)
check(loop_run(loop))
handle_release(near)
handle_release(far)
check(loop_destroy(loop))
print(len(in_flight), "in flight")
