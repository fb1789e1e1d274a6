// Valid, but the current compiler crashes on it, and reports that as a failed build.
kernel void enqueuing(global int* done) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
      *done = 1;
    });
}
