#include "harness/worker/plugin.hpp"
#include "harness/worker/serve.hpp"

int main() { return opconform::worker::serve(opconform::worker::open_plugin); }
