"""Stands in for PyTorch's XPU build, with what Triton asks of it. TORCH_QUEUE names queue.cpp's library."""

import ctypes
import os
import time
from types import SimpleNamespace

_sycl = ctypes.CDLL(os.environ["TORCH_QUEUE"])
_sycl.current_queue.restype = _sycl.allocate.restype = ctypes.c_void_p
_sycl.allocate.argtypes = [ctypes.c_size_t]
_sycl.architecture.restype = ctypes.c_uint64

float16, float32, int = "torch.float16", "torch.float32", "torch.int32"


class Tensor:
    def __init__(self, count, dtype):
        self.dtype = dtype
        self._address = _sycl.allocate(count * 4)

    def data_ptr(self):
        return self._address

    def zero_(self):
        return self


def empty(count, dtype, device="xpu"):
    # No kernel executes, so the autotuner's 256 MB would only cost time.
    return Tensor(min(count, 1 << 20), dtype)


# Each interval that an event has timed, in nanoseconds since the epoch.
timed = []


class Event:
    def __init__(self, enable_timing):
        self._at = None

    def record(self):
        self._at = time.time_ns()

    def elapsed_time(self, end):
        timed.append((self._at, end._at))
        # A constant gives every run the same launches and the same winner.
        return 50.0


xpu = SimpleNamespace(
    is_available=lambda: True,
    synchronize=_sycl.synchronize,
    Event=Event,
    current_stream=lambda: SimpleNamespace(sycl_queue=_sycl.current_queue()),
    get_device_capability=lambda device: {
        "architecture": _sycl.architecture(),
        "max_work_group_size": 1024,
        "sub_group_sizes": [16, 32],
        "has_subgroup_matrix_multiply_accumulate": True,
        "has_subgroup_2d_block_io": True,
    },
)
cuda = SimpleNamespace(is_available=lambda: False)
version = SimpleNamespace(hip=None)
