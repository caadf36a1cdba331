/* A plugin that claims nothing, with one flaw chosen by a macro. */
#include <opconform/plugin.h>

int vendor_runtime_start(void);

static oc_status create(const oc_option* const* options, size_t count, void** device,
                        oc_error* error) {
  (void)options, (void)count, (void)device, (void)error;
#if defined(MISSING_SYMBOL) || defined(MISSING_LIBRARY)
  return vendor_runtime_start();
#else
  return OC_OK;
#endif
}

static void destroy(void* device) { (void)device; }

static const oc_description* describe(void* device) {
  /* Only the version lies inside the size: what follows must not be read. */
  static const oc_description description = {OC_END_OF(oc_description, version), "7.1",
                                             .relaxations = "not_a_relaxation", .alignment = 3,
                                             .ulp = "not_a_figure"};
  (void)device;
  return &description;
}

static const oc_claim* claim(void* device, size_t index) {
  (void)device, (void)index;
  return NULL;
}

static oc_status run(void* device, const oc_call* call, oc_error* error) {
  (void)device, (void)call;
  return oc_fail(error, OC_ERROR, "nothing is claimed");
}

#ifdef SHORT_TABLE
static void release(void* device, void* executable) { (void)device, (void)executable; }
#endif

static oc_plugin plugin = {OC_PLUGIN_SIZE, OC_ABI_MAJOR, "unloadable", create,
                           destroy,        describe,     claim,        run};

#ifdef NO_ENTRY_POINT
const oc_plugin* misspelt_entry_point(void) {
#else
const oc_plugin* opconform_plugin(void) {
#endif
#if defined(WRONG_ABI)
  plugin.abi_major = 99;
#elif defined(UNDERSIZED)
  plugin.struct_size = OC_END_OF(oc_plugin, name);
#elif defined(NO_RUN)
plugin.run = NULL;
#elif defined(SHORT_TABLE)
plugin.struct_size = OC_END_OF(oc_plugin, run);
/* Past the size, so it must not count as half of graph mode. */
plugin.release = release;
#endif
  return &plugin;
}
