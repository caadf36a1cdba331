__attribute__((visibility("default"))) int vendor_runtime_start(void) { return 0; }
