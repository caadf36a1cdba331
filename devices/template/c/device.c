#include <math.h>
#include <opconform/plugin.h>

/* What the device runs. Add a line for each op, direction or set of dtypes. */
static const oc_claim claims[] = {
    {OC_CLAIM_SIZE, .op = "atan", .dtypes = "float32", .directions = OC_FORWARD},
};

/* Tensors are dense and in host memory, unless the description says otherwise. */
static oc_status atan_forward(const oc_call* call, oc_error* error) {
  const oc_tensor* x = call->inputs[0];
  const oc_tensor* y = call->result(call, 0, x->dtype, x->rank, x->shape);
  if (y == NULL) return oc_fail(error, OC_ERROR, "no memory for the result");
  const float* in = oc_data(x);
  float* out = oc_data(y);
  for (int64_t i = 0; i < oc_element_count(x); ++i) out[i] = atanf(in[i]);
  return OC_OK;
}

static oc_status run(void* device, const oc_call* call, oc_error* error) {
  (void)device;
  const int forward = call->direction == OC_FORWARD;
  if (strcmp(call->op, "atan") == 0 && forward) return atan_forward(call, error);
  return oc_fail(error, OC_ERROR, "%s is claimed, but run has no kernel for it", call->op);
}

static oc_status create(const oc_option* const* options, size_t count, void** device,
                        oc_error* error) {
  *device = NULL;
  return count == 0 ? OC_OK : oc_fail(error, OC_INVALID, "unknown option %s", options[0]->key);
}

static void destroy(void* device) { (void)device; }

static const oc_description* describe(void* device) {
  static const oc_description description = {OC_DESCRIPTION_SIZE, .version = "0.1"};
  (void)device;
  return &description;
}

static const oc_claim* claim(void* device, size_t index) {
  (void)device;
  return index < sizeof claims / sizeof claims[0] ? &claims[index] : NULL;
}

const oc_plugin* opconform_plugin(void) {
  static const oc_plugin plugin = {OC_PLUGIN_SIZE, OC_ABI_MAJOR, "@NAME@", create,
                                   destroy,        describe,     claim,    run};
  return &plugin;
}
