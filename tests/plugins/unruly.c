/* A sound float32 add that misbehaves on request: misdeed=NAME,stage=NAME[,once=FILE].
 *
 * Of the calls, only those on 7 elements misbehave. Loading comes before any option, so its misdeed
 * is in $UNRULY_LOAD. With $UNRULY_TEXT, all that it says is that text, and every call fails.
 * It lists the processes that it runs in or starts in the file "pids". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <fenv.h>
#include <opconform/plugin.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kVictimElements = 7, kGuardBytes = 2 * 256, kMebibyte = 1 << 20 };

static char misdeed[64];
static char stage[64];
static char once[64];
static bool is_victim;

static bool is(const char* one, const char* other) { return strcmp(one, other) == 0; }

static const char* text_or(const char* plain) {
  const char* text = getenv("UNRULY_TEXT");
  return text != NULL ? text : plain;
}

static void note(const char* file, pid_t process) {
  FILE* list = fopen(file, "a");
  fprintf(list, "%d\n", process);
  fclose(list);
}

static void leave_child(bool in_own_session) {
  int ready[2];
  if (pipe(ready) != 0) abort();
  const pid_t child = fork();
  if (child == 0 && in_own_session) setsid();
  close(ready[1]);
  if (child == 0) {
    sleep(600);
    _exit(0);
  }
  char nothing;
  if (read(ready[0], &nothing, 1) != 0) abort();
  close(ready[0]);
  note("pids", child);
}

/* The Python plugin borrows these two, since their bits differ between processors. */
__attribute__((visibility("default"))) void round_upward(void) { fesetround(FE_UPWARD); }

__attribute__((visibility("default"))) void flush_to_zero(void) {
  fenv_t environment;
  fegetenv(&environment);
#ifdef __aarch64__
  environment.__fpcr |= 1U << 24;
#else
  environment.__mxcsr |= 0x8040;
#endif
  fesetenv(&environment);
}

static void leak(bool touch) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (touch ? MAP_POPULATE : 0);
  const size_t bytes = (is(stage, "every_run") ? 96 : 4) * kMebibyte;
  if (mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) abort();
}

static void commit(const char* what) {
  note("misdeeds", getpid());
  if (is(what, "segfault")) {
    /* A sanitizer's handler would make an exit of it. */
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
  }
  if (is(what, "abort")) abort();
  if (is(what, "exit")) exit(0);
  while (is(what, "hang")) pause();
  while (is(what, "endless_flood")) {
    printf("%-60000s\n", "flood"); /* Only the start of a cut-off flood is sure to be kept. */
    usleep(1000);
  }
  for (int i = 0; i < 64 && is(what, "flood"); ++i)
    fprintf(i % 2 ? stdout : stderr, "%60000s\n", "flood");
  for (int i = 0; i < 3 && is(what, "close_standard_streams"); ++i) close(i);
  for (int i = 3; i < 1024 && is(what, "close_other_descriptors"); ++i) close(i);
  if (is(what, "child")) leave_child(false);
  if (is(what, "daemon")) leave_child(true);
  if (is(what, "fork_and_return") && fork() != 0) wait(NULL);
  if (is(what, "leak") || is(what, "leak_address_space")) leak(is(what, "leak"));
  if (is(what, "rounding_mode")) round_upward();
  if (is(what, "flush_to_zero")) flush_to_zero();
  if (is(what, "abort_at_exit")) atexit(abort);
}

/* Commits the misdeed if its time has come, and names it for the caller to do its part. */
static const char* reach(const char* now, bool applies) {
  if (!applies || !is(stage, now)) return "";
  if (once[0] != '\0') {
    if (access(once, F_OK) == 0) return "";
    note(once, getpid());
  }
  commit(misdeed);
  return misdeed;
}

static oc_status status_of(const char* what, oc_error* error) {
  if (is(what, "invalid_utf8")) return oc_fail(error, OC_ERROR, "bad \xff\xc3 bytes");
  if (is(what, "garbage_status")) return -77;
  if (!is(what, "unterminated_text")) return OC_OK;
  memset(error->text, 'a', sizeof error->text);
  return OC_ERROR;
}

static oc_status create(const oc_option* const* options, size_t count, void** device,
                        oc_error* error) {
  for (size_t i = 0; i < count; ++i) {
    const char* key = options[i]->key;
    char* setting = is(key, "misdeed") ? misdeed : is(key, "stage") ? stage : once;
    snprintf(setting, sizeof misdeed, "%s", options[i]->value);
  }
  *device = NULL;
  const char* what = reach("create", true);
  if (is(what, "unavailable")) return oc_fail(error, OC_UNAVAILABLE, "%s", text_or("no board"));
  return status_of(what, error);
}

static void destroy(void* device) {
  (void)device;
  reach("destroy", true);
}

static const oc_description* describe(void* device) {
  static oc_description description = {OC_DESCRIPTION_SIZE};
  (void)device;
  description.version = description.libraries = description.instruction_set = text_or("");
  return is(reach("describe", true), "null") ? NULL : &description;
}

static const oc_claim* claim(void* device, size_t index) {
  static oc_claim claims[] = {{OC_CLAIM_SIZE, "add", "float32"}, {OC_CLAIM_SIZE, "abs", "float16"}};
  (void)device;
  const char* what = reach("claims", index == 0);
  if (is(what, "null")) claims[0].op = NULL;
  if (is(what, "invalid_utf8")) claims[0].dtypes = "float\xff";
  if (is(misdeed, "endless_claims")) index = 0;
  return index < (getenv("UNRULY_TEXT") != NULL ? 2 : 1) ? &claims[index] : NULL;
}

static const oc_tensor* ask_for_result(const oc_call* call, const char* what) {
  static const int64_t garbage[] = {-5, INT64_MIN};
  static const int64_t enormous[] = {INT64_C(1) << 40, INT64_C(1) << 40};
  static const int64_t large[] = {1 << 22};
  static const int64_t empty[] = {INT32_MAX, INT32_MAX, INT32_MAX, 0};
  const oc_tensor* x = call->inputs[0];
  if (is(what, "garbage_shape")) return call->result(call, 0, x->dtype, 2, garbage);
  if (is(what, "enormous_shape")) return call->result(call, 0, x->dtype, 2, enormous);
  if (is(what, "large_shape")) return call->result(call, 0, x->dtype, 1, large);
  if (is(what, "enormous_empty_shape")) return call->result(call, 0, x->dtype, 4, empty);
  if (is(what, "garbage_rank")) return call->result(call, 0, x->dtype, 1 << 30, x->shape);
  if (is(what, "garbage_index")) return call->result(call, SIZE_MAX, x->dtype, 1, x->shape);
  if (is(what, "garbage_dtype")) return call->result(call, 0, 0xdeadbeef, 1, x->shape);
  if (is(what, "null")) return call->result(call, 0, x->dtype, 1, NULL);
  return call->result(call, 0, x->dtype, x->rank, x->shape);
}

static oc_status run(void* device, const oc_call* call, oc_error* error) {
  (void)device;
  /* Only this tells a standard stream that stayed closed. */
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0 && oc_element_count(call->inputs[0]) != kVictimElements)
    return oc_fail(error, OC_ERROR, "standard output is closed");
  call->name_implementation(call, text_or(NULL));
  if (getenv("UNRULY_TEXT") != NULL) {
    puts(text_or(""));
    return oc_fail(error, OC_ERROR, "%s", text_or(""));
  }
  const int64_t count = oc_element_count(call->inputs[0]);
  is_victim = count == kVictimElements;
  reach("every_run", true);
  const char* what = reach("run", is_victim);
  const oc_tensor* out = ask_for_result(call, what);
  if (out == NULL) return oc_fail(error, OC_ERROR, "the host gave no result");
  const float* x = oc_data(call->inputs[0]);
  const float* y = oc_data(call->inputs[1]);
  const bool broadcasts =
      count != oc_element_count(call->inputs[1]) || call->inputs[1]->rank > call->inputs[0]->rank;
  if (broadcasts) return oc_fail(error, OC_UNSUPPORTED, "no broadcasting");
  for (int64_t i = 0; i < count; ++i) ((float*)oc_data(out))[i] = x[i] + y[i];
  return status_of(what, error);
}

static oc_status compile(void* device, const oc_call* call, void** executable, oc_error* error) {
  (void)device, (void)executable;
  const char* what = reach("compile", oc_element_count(call->inputs[0]) == kVictimElements);
  if (ask_for_result(call, what) == NULL)
    return oc_fail(error, OC_ERROR, "the host gave no result");
  return status_of(what, error);
}

static oc_status execute(void* device, void* executable, const oc_call* call, oc_error* error) {
  (void)executable;
  return run(device, call, error);
}

static void release(void* device, void* executable) { (void)device, (void)executable; }

static oc_status allocate(void* device, uint64_t bytes, void** memory, oc_error* error) {
  (void)device, (void)error;
  const bool for_victim = bytes == kGuardBytes + kVictimElements * sizeof(float);
  *memory = is(reach("allocate", for_victim), "null") ? NULL : malloc(bytes);
  return OC_OK;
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
  (void)device;
  memcpy(target, (char*)memory + offset, bytes);
  return status_of(reach("download", is_victim), error);
}

const oc_plugin* opconform_plugin(void) {
  static oc_plugin plugin = {OC_PLUGIN_SIZE, OC_ABI_MAJOR, NULL,        create,  destroy,
                             describe,       claim,        run,         compile, execute,
                             release,        allocate,     free_memory, upload,  download};
  const struct rlimit no_core_dumps = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  note("pids", getpid());
  plugin.name = text_or("unruly");
  const char* what = getenv("UNRULY_LOAD");
  if (what != NULL) commit(what);
  return what != NULL && is(what, "null") ? NULL : &plugin;
}
