"""An ordinary use of dpnp. No kernel executes, so it prints only what the host knows."""

import dpnp

x = dpnp.linspace(0, 1, 1 << 16, dtype="float32", device="level_zero:gpu").reshape(256, 256)
for result in (dpnp.sin(x) * x + 1, dpnp.sum(x, axis=1)):
    print(result.shape, result.dtype)
x.sycl_queue.wait()
print("done")
