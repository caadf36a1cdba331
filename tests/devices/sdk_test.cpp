#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <opconform/device.hpp>
#include <string>

#include "staged_call.hpp"

namespace opconform {
namespace {

// A device, created as a worker would.
struct Created {
  explicit Created(const oc_plugin& table, const char* key = nullptr, const char* value = "")
      : plugin(table) {
    const oc_option option{OC_OPTION_SIZE, key, value};
    const oc_option* options[] = {&option};
    status = plugin.create(options, key != nullptr ? 1 : 0, &device, &error);
  }
  Created(const Created&) = delete;
  Created& operator=(const Created&) = delete;
  ~Created() {
    if (status == OC_OK) plugin.destroy(device);
  }

  oc_plugin plugin;
  oc_status status;
  void* device = nullptr;
  oc_error error{};
};

TEST(Sdk, TheSmallestPluginClaimsAndRunsItsOp) {
  Created acme(*opconform_plugin());
  ASSERT_EQ(acme.status, OC_OK);
  const oc_claim* claim = acme.plugin.claim(acme.device, 0);
  EXPECT_STREQ(claim->op, "atan");
  EXPECT_EQ(claim->modes, OC_EAGER);
  EXPECT_EQ(acme.plugin.claim(acme.device, 1), nullptr);
  EXPECT_EQ(acme.plugin.allocate, nullptr);

  StagedCall staged("atan", OC_FLOAT32);
  staged.add_input<float>({2}, {0, 1});
  ASSERT_EQ(acme.plugin.run(acme.device, &staged.raw(claim), &acme.error), OC_OK);
  EXPECT_EQ(staged.last_result<float>(), (std::vector<float>{0, std::atan(1.0F)}));
}

TEST(Sdk, DeclaredFiguresReachTheAbi) {
  const oc_plugin plugin = make_plugin("rough", [](Device& device) {
    device.ulp = "exp=40";
    device.absolute_error = "tanh=1e-4";
    device.forward("exp", "float32", [](const Call&) {}).ulp = "exp=8";
    device.forward("tanh", "float32", [](const Call&) {}).absolute_error = "tanh=1e-5";
  });
  const Created rough(plugin);
  ASSERT_EQ(rough.status, OC_OK);
  const oc_description* description = plugin.describe(rough.device);
  EXPECT_EQ(description->struct_size, OC_END_OF(oc_description, absolute_error));
  EXPECT_STREQ(description->ulp, "exp=40");
  EXPECT_STREQ(description->absolute_error, "tanh=1e-4");
  EXPECT_STREQ(plugin.claim(rough.device, 0)->ulp, "exp=8");
  EXPECT_EQ(plugin.claim(rough.device, 0)->absolute_error, nullptr);
  EXPECT_STREQ(plugin.claim(rough.device, 1)->absolute_error, "tanh=1e-5");
}

TEST(Sdk, ExceptionsBecomeStatuses) {
  oc_error error{};
  EXPECT_EQ(to_status(&error, [] { throw Invalid("a"); }), OC_INVALID);
  EXPECT_EQ(to_status(&error, [] { throw Unsupported("b"); }), OC_UNSUPPORTED);
  EXPECT_EQ(to_status(&error, [] { throw Unavailable("c"); }), OC_UNAVAILABLE);
  EXPECT_EQ(to_status(&error, [] { throw Fatal("d"); }), OC_FATAL);
  EXPECT_EQ(to_status(&error, [] { throw 7; }), OC_ERROR);
  EXPECT_EQ(to_status(&error, [] { throw std::out_of_range("100%s"); }), OC_ERROR);
  EXPECT_STREQ(error.text, "100%s");
}

TEST(Sdk, OptionsAreChecked) {
  const oc_plugin plugin = make_plugin("options", [](Device& device) {
    device.max_workers = device.options.integer("workers", 1, 1, 8);
    device.version = device.options.flag("fast", false) ? "fast" : "slow";
  });
  const Created three(plugin, "workers", "3");
  EXPECT_EQ(plugin.describe(three.device)->max_workers, 3U);
  EXPECT_STREQ(plugin.describe(three.device)->version, "slow");
  for (const char* bad : {"9", "3x", ""}) {
    EXPECT_EQ(Created(plugin, "workers", bad).status, OC_INVALID) << bad;
  }
  EXPECT_STREQ(Created(plugin, "fast", "yes").error.text,
               "option fast=yes: expected one of off, on");
  EXPECT_STREQ(Created(plugin, "fsat", "on").error.text,
               "unknown option \"fsat\"; this device takes workers, fast");
}

TEST(Sdk, ACompiledKernelKeepsItsStateUntilRelease) {
  static std::weak_ptr<float> watched;
  Created graph(make_plugin("graph", [](Device& device) {
    device.compile_forward("count", "float32", [](const Call&) -> Kernel {
      const auto runs = std::make_shared<float>(0);
      watched = runs;
      return [runs](const Call& call) { call.result(0, OC_FLOAT32, {}).view<float>()() = ++*runs; };
    });
  }));
  const oc_claim* claim = graph.plugin.claim(graph.device, 0);
  EXPECT_EQ(claim->modes, OC_GRAPH);
  StagedCall staged("count", OC_FLOAT32);
  const oc_call& call = staged.raw(claim);
  void* executable = nullptr;
  ASSERT_EQ(graph.plugin.compile(graph.device, &call, &executable, &graph.error), OC_OK);
  for (const float expected : {1.0F, 2.0F}) {
    ASSERT_EQ(graph.plugin.execute(graph.device, executable, &call, &graph.error), OC_OK);
    EXPECT_EQ(staged.last_result<float>(), std::vector<float>{expected});
  }
  graph.plugin.release(graph.device, executable);
  EXPECT_TRUE(watched.expired());
}

TEST(Sdk, TheSetUpsReturnTypeSelectsTheMemoryFunctions) {
  struct OneByte final : TensorMemory {
    void* upload(const Tensor& like, const void* source) override {
      if (like.size() != 1) throw Unsupported("too large");
      byte = *static_cast<const char*>(source);
      return &byte;
    }
    void download(const Tensor&, void* target) override { *static_cast<char*>(target) = byte; }
    void free(void*) noexcept override {}
    char byte = 0;
  };
  Created blocked(make_plugin("blocked", [](Device&) { return std::make_shared<OneByte>(); }));
  const oc_plugin& plugin = blocked.plugin;
  EXPECT_EQ(plugin.allocate, nullptr);

  StagedCall staged("any", OC_INT8);
  const oc_tensor& one = staged.add_input(OC_INT8, {1});
  const oc_tensor& two = staged.add_input(OC_INT8, {2});
  void* handle = nullptr;
  char back = 0;
  EXPECT_EQ(plugin.upload_tensor(blocked.device, &two, "ab", &handle, &blocked.error),
            OC_UNSUPPORTED);
  EXPECT_EQ(plugin.upload_tensor(blocked.device, &one, "a", &handle, &blocked.error), OC_OK);
  EXPECT_EQ(plugin.download_tensor(blocked.device, &one, &back, &blocked.error), OC_OK);
  EXPECT_EQ(back, 'a');
}

TEST(Sdk, ViewsFollowOffsetsAndStrides) {
  int32_t memory[] = {0, 1, 2, 3, 4, 5};
  const int64_t shape[] = {2, 3};
  const int64_t strides[] = {-1, 2};
  const oc_tensor raw{OC_TENSOR_SIZE, memory, sizeof(int32_t), OC_INT32, 2, shape, strides};
  const auto view = Tensor(raw).view<const int32_t>();
  std::vector<int32_t> in_order(view.size());
  for (int64_t i = 0; i < view.size(); ++i) in_order[i] = view[i];
  EXPECT_EQ(in_order, (std::vector<int32_t>{1, 3, 5, 0, 2, 4}));
  EXPECT_EQ(view(1, 2), 4);
  EXPECT_EQ(Tensor(raw).view<uint32_t>()[0], 1U);
  EXPECT_THROW(Tensor(raw).view<float>(), std::logic_error);
}

TEST(Sdk, MisusingACallThrows) {
  StagedCall staged("sum", OC_FLOAT32);
  staged.add_attribute("axis", OC_ATTRIBUTE_INT, -1);
  const Call call = staged.call();
  EXPECT_EQ(call.attribute("axis").integer(), -1);
  EXPECT_THROW(call.attribute("axis").text(), Invalid);
  EXPECT_THROW(call.attribute("axes"), std::logic_error);
  EXPECT_THROW(call.input(0), std::logic_error);
  EXPECT_THROW(call.cotangent(), std::logic_error);
  EXPECT_THROW(call.staged_result(0), std::logic_error);
}

TEST(Sdk, ARepeatedDeclarationReachesTheHostOnce) {
  StagedCall staged("any", OC_FLOAT32);
  const Call call = staged.call();
  const void* first = call.result(0, OC_FLOAT32, {2}).data();
  EXPECT_EQ(call.result(0, OC_FLOAT32, {2}).data(), first);
  EXPECT_EQ(staged.results.size(), 1U);
}

}  // namespace
}  // namespace opconform
