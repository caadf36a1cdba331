#include <cstdio>
#include <cstdlib>

#include "harness/worker/plugin.hpp"
#include "harness/worker/serve.hpp"

int main() {
  try {
    opconform::worker::serve(opconform::worker::open_plugin);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opconform-worker: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
