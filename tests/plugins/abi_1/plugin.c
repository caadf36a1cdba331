/* Frozen, with the header beside it: a plugin of the first release, which every later one must
 * load and pass. It uses every struct of the ABI, both modes, both directions and device memory. */
#include <math.h>
#include <opconform/plugin.h>
#include <stdlib.h>

static oc_status create(const oc_option* const* options, size_t count, void** device,
                        oc_error* error) {
  *device = NULL;
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(options[i]->key, "mood") != 0 || strcmp(options[i]->value, "calm") != 0) {
      return oc_fail(error, OC_INVALID, "unknown option %s", options[i]->key);
    }
  }
  return OC_OK;
}

static void destroy(void* device) { (void)device; }

static const oc_description* describe(void* device) {
  static const oc_description description = {
      OC_DESCRIPTION_SIZE, "1.0", "frozen=1", "portable", "unsigned_zero",
      OC_LAYOUT_OFFSET,    0,     128,        2};
  (void)device;
  return &description;
}

static const oc_claim* claim(void* device, size_t index) {
  static const oc_claim elu = {OC_CLAIM_SIZE,       "elu", "float32",     OC_FORWARD | OC_BACKWARD,
                               OC_EAGER | OC_GRAPH, NULL,  "alpha=1,2.5", .max_rank = 4,
                               .user = "elu"};
  (void)device;
  return index == 0 ? &elu : NULL;
}

static oc_status run(void* device, const oc_call* call, oc_error* error) {
  const oc_tensor* x = call->inputs[0];
  const oc_tensor* result = call->result(call, 0, call->dtype, x->rank, x->shape);
  const oc_tensor* scratch = call->scratch(call, 4 * oc_element_count(x));
  const float alpha = (float)oc_find_attribute(call, "alpha")->real;
  (void)device;
  if (result == NULL || scratch == NULL) return oc_fail(error, OC_ERROR, "no memory");
  if (x->rank > 4 || (alpha != 1 && alpha != 2.5)) return oc_fail(error, OC_ERROR, "not claimed");
  call->name_implementation(call, call->claim->user);
  const float* in = oc_data(x);
  float* staged = oc_data(scratch);
  for (int64_t i = 0; i < oc_element_count(x); ++i) {
    if (call->direction == OC_FORWARD) {
      staged[i] = in[i] > 0 ? in[i] : alpha * expm1f(in[i]);
    } else if (call->wanted[0]) {
      const float y = ((const float*)oc_data(call->outputs[0]))[i];
      staged[i] = ((const float*)oc_data(call->cotangents[0]))[i] * (in[i] > 0 ? 1 : y + alpha);
    }
  }
  memcpy(oc_data(result), staged, 4 * oc_element_count(x));
  return OC_OK;
}

static oc_status compile(void* device, const oc_call* call, void** executable, oc_error* error) {
  (void)device, (void)error;
  *executable = NULL;
  call->result(call, 0, call->dtype, call->inputs[0]->rank, call->inputs[0]->shape);
  return OC_OK;
}

static oc_status execute(void* device, void* executable, const oc_call* call, oc_error* error) {
  (void)executable;
  return run(device, call, error);
}

static void release(void* device, void* executable) { (void)device, (void)executable; }

static oc_status allocate(void* device, uint64_t bytes, void** memory, oc_error* error) {
  (void)device;
  *memory = malloc(bytes);
  return *memory != NULL ? OC_OK : oc_fail(error, OC_UNSUPPORTED, "no memory");
}

static void free_memory(void* device, void* memory) {
  (void)device;
  free(memory);
}

static oc_status upload(void* device, void* memory, uint64_t offset, const void* source,
                        uint64_t bytes, oc_error* error) {
  (void)device, (void)error;
  memcpy((char*)memory + offset, source, bytes);
  return OC_OK;
}

static oc_status download(void* device, void* memory, uint64_t offset, void* target, uint64_t bytes,
                          oc_error* error) {
  (void)device, (void)error;
  memcpy(target, (char*)memory + offset, bytes);
  return OC_OK;
}

const oc_plugin* opconform_plugin(void) {
  static const oc_plugin plugin = {OC_PLUGIN_SIZE, OC_ABI_MAJOR, "abi_1",     create,  destroy,
                                   describe,       claim,        run,         compile, execute,
                                   release,        allocate,     free_memory, upload,  download};
  return &plugin;
}
