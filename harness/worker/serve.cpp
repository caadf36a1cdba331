#include "harness/worker/serve.hpp"

#include <malloc.h>
#include <unistd.h>

#include <cfenv>
#include <cstdio>
#include <cstdlib>

#include "harness/worker/channel.hpp"
#include "harness/worker/executor.hpp"
#include "harness/worker/leak_watch.hpp"

namespace opconform::worker {
namespace {

void serve_requests(const Plugin& plugin, Channel& channel) {
  // A kernel that leaves the rounding mode changed must not spoil the cases after it.
  std::fenv_t environment;
  std::fegetenv(&environment);
  Executor executor(
      plugin, [&](wire::Reply::Stage stage) { channel.announce(wire::Reply{.stage = stage}); });
  LeakWatch leaks;
  uint64_t answered = 0;
  while (const auto request = channel.receive<wire::Request>()) {
    wire::Reply reply = executor.run(*request);
    reply.number = answered++;
    std::fesetenv(&environment);
    if (!request->has_sequel && leaks.has_leaked_too_much()) {
      std::fputs("opconform: this worker's memory keeps growing, so it is replaced\n", stderr);
      reply.is_last = true;
    }
    channel.answer(reply);
    if (!reply.is_last) continue;
    channel.flush();
    _exit(0);
  }
}

void serve_device(const OpenPlugin& open) {
  Channel channel;
  const auto load = channel.receive<wire::Load>();
  if (!load) return;
  const bool shares_memory = channel.share_memory(load->shared_token);
  std::optional<Plugin> plugin;
  try {
    plugin.emplace(open(load->plugin), load->options);
  } catch (const PluginError& error) {
    return channel.answer(wire::Loaded{.status = error.status(), .message = error.what()});
  }
  wire::Loaded loaded = plugin->description();
  loaded.shares_memory = shares_memory;
  channel.answer(loaded);
  serve_requests(*plugin, channel);
  plugin.reset();
  channel.answer(wire::Reply{});
}

}  // namespace

int serve(const OpenPlugin& open) {
  // Tensors come and go by the megabyte, and fresh pages cost more than most kernels do.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  try {
    serve_device(open);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opconform-worker: %s\n", error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace opconform::worker
