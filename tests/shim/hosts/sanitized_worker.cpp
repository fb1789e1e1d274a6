// A sanitized library lacks its sanitizer's runtime, and so cannot be its own worker.
extern "C" int zeshim_worker_main();

int main() { return zeshim_worker_main(); }
