#include "harness/worker/serve.hpp"

#include <unistd.h>

#include <cfenv>
#include <cstdio>
#include <cstdlib>

#include "harness/worker/channel.hpp"
#include "harness/worker/executor.hpp"

namespace opconform::worker {
namespace {

void serve_requests(const OpenPlugin& open) {
  Channel channel;
  const auto answer = [&](const auto& message) {
    Channel::end_output();
    channel.send(message);
  };
  const auto load = channel.receive<wire::Load>();
  if (!load) return;
  std::optional<Plugin> plugin;
  try {
    plugin.emplace(open(load->plugin), load->options);
  } catch (const PluginError& error) {
    return answer(wire::Loaded{.status = error.status(), .message = error.what()});
  }
  answer(plugin->description());

  // A kernel that leaves the rounding mode changed must not spoil the cases after it.
  std::fenv_t environment;
  std::fegetenv(&environment);
  Executor executor(*plugin,
                    [&](wire::Reply::Stage stage) { channel.send(wire::Reply{.stage = stage}); });
  while (const auto request = channel.receive<wire::Request>()) {
    const wire::Reply reply = executor.run(*request);
    std::fesetenv(&environment);
    answer(reply);
    if (reply.is_last) _exit(0);
  }
}

}  // namespace

int serve(const OpenPlugin& open) {
  try {
    serve_requests(open);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opconform-worker: %s\n", error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace opconform::worker
