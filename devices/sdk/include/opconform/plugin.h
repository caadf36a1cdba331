/* The opconform device plugin ABI, in C99.
 *
 * A plugin is a shared library that exports one function, opconform_plugin(). It is loaded only
 * in worker processes. A worker creates one device and calls it from one thread.
 *
 * Rules for the whole header:
 *  - Every struct but oc_error starts with struct_size, the end of the last field that its author
 *    knew (the OC_*_SIZE macros). Fields are only ever appended, and those that lie past
 *    struct_size read as zero, so a plugin keeps loading in later releases.
 *  - Zero, or NULL, is the default of every field that is not marked "Required".
 *  - Text is NUL-terminated UTF-8. A "list" is text whose items are separated by spaces.
 *  - What the host passes is borrowed until the function returns, unless the field says otherwise.
 *  - What the plugin returns stays its own, and must live until destroy.
 *  - No exception may leave a plugin's function.
 */
#ifndef OPCONFORM_PLUGIN_H
#define OPCONFORM_PLUGIN_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only if the ABI breaks. Appending a field does not change it. */
#define OC_ABI_MAJOR 1

#define OC_END_OF(type, field) (offsetof(type, field) + sizeof(((type*)0)->field))

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef int32_t oc_status;
enum {
  OC_OK = 0,
  OC_ERROR = 1,   /* The call went wrong. The device can go on. */
  OC_INVALID = 2, /* The caller is at fault: a bad axis, shapes that clash, an unknown option. */
  OC_UNSUPPORTED = 3, /* Declines this one case. That is counted and shown, never a pass. */
  OC_UNAVAILABLE = 4, /* From create: no hardware, no driver. */
  OC_FATAL = 5        /* A sticky error: the worker must be replaced before the next call. */
};

/* Where a function that does not return OC_OK says why. Owned by the host, never NULL. */
typedef struct oc_error {
  char text[4096];
} oc_error;

/* ---- Tensors --------------------------------------------------------------------------------- */

/* DLPack's type code, width in bits and one lane, packed so that == and switch work. */
typedef uint32_t oc_dtype;
#define OC_DTYPE(code, bits) ((code) | ((bits) << 8) | (1 << 16))
#define OC_DTYPE_CODE(dtype) ((dtype)&0xff)
#define OC_DTYPE_BITS(dtype) (((dtype) >> 8) & 0xff)
/* Rounded up. For the size of a tensor, see oc_dense_bytes. */
#define OC_DTYPE_BYTES(dtype) ((OC_DTYPE_BITS(dtype) + 7) / 8)
enum {
  OC_BOOL = OC_DTYPE(6, 8), /* One byte, 0 or 1. */
  OC_INT8 = OC_DTYPE(0, 8),
  OC_UINT8 = OC_DTYPE(1, 8),
  OC_INT16 = OC_DTYPE(0, 16),
  OC_INT32 = OC_DTYPE(0, 32),
  OC_INT64 = OC_DTYPE(0, 64),
  OC_FLOAT8_E4M3FN = OC_DTYPE(10, 8),
  OC_FLOAT8_E5M2 = OC_DTYPE(12, 8),
  OC_FLOAT16 = OC_DTYPE(2, 16),
  OC_BFLOAT16 = OC_DTYPE(4, 16),
  OC_FLOAT32 = OC_DTYPE(2, 32),
  OC_FLOAT64 = OC_DTYPE(2, 64),
  OC_UINT16 = OC_DTYPE(1, 16),
  OC_UINT32 = OC_DTYPE(1, 32),
  OC_UINT64 = OC_DTYPE(1, 64),
  /* A tensor of the next five is always dense, with no gaps: element i starts at bit i * bits,
   * counting from the least significant bit of the first byte. Bits after the last element may
   * hold anything. */
  OC_INT4 = OC_DTYPE(0, 4),
  OC_UINT4 = OC_DTYPE(1, 4),
  OC_FLOAT4_E2M1FN = OC_DTYPE(17, 4),
  OC_FLOAT6_E2M3FN = OC_DTYPE(15, 6),
  OC_FLOAT6_E3M2FN = OC_DTYPE(16, 6),
  OC_FLOAT8_E4M3FNUZ = OC_DTYPE(11, 8),
  OC_FLOAT8_E5M2FNUZ = OC_DTYPE(13, 8),
  OC_FLOAT8_E8M0FNU = OC_DTYPE(14, 8),
  /* An element is two floats, the real component and then the imaginary one. */
  OC_COMPLEX64 = OC_DTYPE(5, 64),
  OC_COMPLEX128 = OC_DTYPE(5, 128)
};

/* No tensor has more dimensions. */
#define OC_MAX_RANK 8

/* An extent that depends on the data. Only compile may report it. */
#define OC_DYNAMIC (-1)

/* A view of device memory, with DLPack's conventions. The host owns it and its memory. */
typedef struct oc_tensor {
  size_t struct_size;
  /* A host pointer, or what the plugin's allocate returned. NULL only during compile. */
  void* data;
  /* From data to the element at index zero. With the plugin's own allocate it is nonzero even for
   * dense tensors, because guard bytes come first; it is then a multiple of the alignment. */
  uint64_t byte_offset;
  oc_dtype dtype;
  int32_t rank;           /* 0 for a scalar, which has one element. */
  const int64_t* shape;   /* rank extents. Any may be 0. */
  const int64_t* strides; /* rank strides, in elements. Row-major unless the device takes more. */
} oc_tensor;
#define OC_TENSOR_SIZE OC_END_OF(oc_tensor, strides)

/* ---- What a device is and does --------------------------------------------------------------- */

enum { OC_FORWARD = 1, OC_BACKWARD = 2 };
enum { OC_EAGER = 1, OC_GRAPH = 2 };

/* Layouts beyond dense and aligned. A case whose layout is not accepted is run dense. */
enum {
  OC_LAYOUT_OFFSET = 1,          /* A view may start at any element of its buffer. */
  OC_LAYOUT_STRIDED = 2,         /* Positive strides in any order, with gaps. */
  OC_LAYOUT_ZERO_STRIDE = 4,     /* An input may repeat its elements along an axis. */
  OC_LAYOUT_NEGATIVE_STRIDE = 8, /* An axis may run backwards. */
  OC_LAYOUT_IN_PLACE = 16,       /* An elementwise result may be the very view of an input. */
  OC_LAYOUT_ANY = 31
};

enum {
  /* Invalid calls are sent, and must be refused with OC_INVALID or OC_ERROR. */
  OC_VALIDATES = 1,
  /* The device may use oc_call.staged_result. Its shape inference is then not under test. */
  OC_HOST_SHAPES = 2,
  /* Each backward call follows the device's own forward call: see oc_call.saved. */
  OC_NEEDS_FORWARD = 4,
  /* The device computes into memory of its own and copies that to the result, so the guards
   * around results prove nothing. Reports say so. */
  OC_OWN_OUTPUTS = 8,
  /* For a claim of graphs: one executable serves every size of the graph's dynamic axes. */
  OC_DYNAMIC_EXTENTS = 16
};

typedef struct oc_description {
  size_t struct_size;
  const char* version;         /* The plugin's own. */
  const char* libraries;       /* A list of name=version, such as "onednn=2.6.3". */
  const char* instruction_set; /* What the kernels were chosen for, such as "avx2" or "sm_90". */
  const char* relaxations;     /* A list of those that hold for every op. */
  uint32_t layouts;            /* OC_LAYOUT_* bits. */
  uint32_t features;           /* OC_VALIDATES and the like, for every op. */
  uint32_t alignment;          /* Of dense tensors, in bytes: a power of two. Default 64. */
  uint32_t max_workers;        /* How many processes may use the device at once. Default 1. */
  /* A list of function=figure such as "exp=40 div=4": how many ULPs the device's own version of a
   * function can be off. The figure replaces the spec's in every op that is built on it. */
  const char* ulp;
  /* The same for absolute errors, such as "tanh=1e-4". The larger of the two errors is allowed. */
  const char* absolute_error;
} oc_description;
#define OC_DESCRIPTION_SIZE OC_END_OF(oc_description, absolute_error)

/* A promise to run an op. Cases outside its limits are not sent. The first claim that fits a case
 * is used. */
typedef struct oc_claim {
  size_t struct_size;
  const char* op;      /* Required. */
  const char* dtypes;  /* Required. A list of dtypes of the op's first data input. */
  uint32_t directions; /* OC_FORWARD and OC_BACKWARD bits. Default forward. */
  uint32_t modes; /* OC_EAGER and OC_GRAPH bits. Default: those the plugin has functions for. */
  /* A list of input=dtype,dtype such as "indices=int32 weight=float32". An input that is not named
   * has the dtypes that the op's spec gives it. */
  const char* operand_dtypes;
  /* A list of attribute=value,value such as "approximate=tanh stride=1,2". Each item of a list
   * attribute must be among the values. */
  const char* attribute_values;
  const char* relaxations; /* A list, added to the device's. */
  uint32_t features;       /* Added to the device's. */
  /* Limits on every input. 0 means none. */
  int32_t min_rank;
  int32_t max_rank;
  int64_t min_extent; /* 1 rules out empty tensors. */
  int64_t max_extent;
  int64_t last_extent_multiple;
  void* user; /* The plugin's own. The host only hands it back, through oc_call.claim. */
  /* As in oc_description. Each figure replaces the device's for the same function. */
  const char* ulp;
  const char* absolute_error;
  /* Required if op is "graph", which claims to compile graphs of several ops: a list of those ops.
   * An item such as "erf=float32,float64" has only some of the claim's dtypes. The limits and
   * attribute_values above hold for every step. */
  const char* graph_ops;
} oc_claim;
#define OC_CLAIM_SIZE OC_END_OF(oc_claim, graph_ops)

/* ---- One call of an op ----------------------------------------------------------------------- */

enum {
  OC_ATTRIBUTE_NULL = 0,
  OC_ATTRIBUTE_BOOL = 1,  /* integer is 0 or 1. */
  OC_ATTRIBUTE_INT = 2,   /* integer */
  OC_ATTRIBUTE_FLOAT = 3, /* real */
  OC_ATTRIBUTE_TEXT = 4,  /* text */
  OC_ATTRIBUTE_INTS = 5,  /* integers, count */
  OC_ATTRIBUTE_DTYPE = 6  /* integer is the oc_dtype, text its name. */
};

typedef struct oc_attribute {
  size_t struct_size;
  const char* name;
  int32_t kind; /* OC_ATTRIBUTE_* */
  int64_t integer;
  double real;
  const char* text; /* Never NULL. */
  const int64_t* integers;
  size_t count;
} oc_attribute;
#define OC_ATTRIBUTE_SIZE OC_END_OF(oc_attribute, count)

/* A tensor of a graph. */
typedef struct oc_value {
  size_t struct_size;
  const char* name;
  oc_dtype dtype;
  int32_t rank;
  const int64_t* shape;
  /* With OC_DYNAMIC_EXTENTS: bit i is set if extent i may differ from one execute to the next. */
  uint32_t dynamic_axes;
  /* For an input that holds the same in every execute: its elements, dense and in host memory. */
  const void* constant;
} oc_value;
#define OC_VALUE_SIZE OC_END_OF(oc_value, constant)

/* In place of an optional input that a step is not given. */
#define OC_ABSENT (-1)

/* One op of a graph. Its fields mean what oc_call's do, but a tensor is an index into the graph's
 * values. */
typedef struct oc_step {
  size_t struct_size;
  const char* op;
  oc_dtype dtype;
  size_t input_count;
  const int32_t* inputs;
  size_t variadic_count;
  size_t attribute_count;
  const oc_attribute* const* attributes;
  size_t output_count;
  const int32_t* outputs;
} oc_step;
#define OC_STEP_SIZE OC_END_OF(oc_step, outputs)

/* The first values are the call's inputs. The steps are in an order in which they can run. An
 * output may be an input, and may be read by later steps. */
typedef struct oc_graph {
  size_t struct_size;
  size_t value_count;
  const oc_value* const* values;
  size_t step_count;
  const oc_step* const* steps;
  size_t output_count;
  const int32_t* outputs;
} oc_graph;
#define OC_GRAPH_SIZE OC_END_OF(oc_graph, outputs)

/* The "results" of a forward call are the op's outputs. Those of a backward call are the wanted
 * gradients, each at the index of its input, with that input's shape and dtype. */
typedef struct oc_call oc_call;
struct oc_call {
  size_t struct_size;
  const char* op;
  uint32_t direction;    /* OC_FORWARD or OC_BACKWARD. */
  oc_dtype dtype;        /* Of the op's first data input. */
  const oc_claim* claim; /* The plugin's claim that selected this case. */

  /* The forward inputs, in spec order; read-only, unless the spec says that the op updates one. An
   * absent optional one is NULL. A variadic input comes last and takes one entry per tensor. */
  size_t input_count;
  const oc_tensor* const* inputs;

  /* Every attribute of the op, defaults filled in. */
  size_t attribute_count;
  const oc_attribute* const* attributes;

  /* Backward only; all read-only. The forward outputs are the reference's, rounded. An output that
   * has no gradient (indices) has a NULL cotangent. wanted has input_count entries. */
  size_t output_count;
  const oc_tensor* const* outputs;
  const oc_tensor* const* cotangents;
  const uint8_t* wanted;

  /* NULL unless this is a backward call with OC_NEEDS_FORWARD, or the forward call before it.
   * Forward may store a pointer here for backward. Its scratch lives until backward returns. */
  void** saved;

  /* Tells the host a result's dtype and shape, and gets the tensor to write it to. Ask for every
   * result, empty ones too. NULL if the request is absurd: then return OC_ERROR. During compile
   * it has execute's strides, and no data. An updated input is its own result, asked for or not. */
  const oc_tensor* (*result)(const oc_call* call, size_t index, oc_dtype dtype, int32_t rank,
                             const int64_t* shape);

  /* The tensor to write a result to, shaped by the host. Needs OC_HOST_SHAPES or an update. */
  const oc_tensor* (*staged_result)(const oc_call* call, size_t index);

  /* Guarded, aligned device memory, as a dense uint8 tensor with unspecified contents. The host
   * frees it after the call. NULL if there is no memory, and during compile. */
  const oc_tensor* (*scratch)(const oc_call* call, uint64_t bytes);

  /* Names the implementation that ran, for reports and known failures. The text is copied. */
  void (*name_implementation)(const oc_call* call, const char* name);

  void* host; /* The host's own. */

  /* How many of the last inputs make up the op's variadic input. 0 if it has none. */
  size_t variadic_count;

  /* NULL unless the claim is one of graphs. The call's inputs and outputs are then the graph's. */
  const oc_graph* graph;
};
#define OC_CALL_SIZE OC_END_OF(oc_call, graph)

/* ---- The plugin ------------------------------------------------------------------------------ */

/* One key=value of `--device NAME:key=value,...`. */
typedef struct oc_option {
  size_t struct_size;
  const char* key;
  const char* value;
} oc_option;
#define OC_OPTION_SIZE OC_END_OF(oc_option, value)

typedef struct oc_plugin {
  size_t struct_size;
  uint32_t abi_major; /* Required: OC_ABI_MAJOR. */
  const char* name;   /* Required. */

  /* Required. Sets *device to anything, NULL included; the other functions get it back. Answers
   * OC_INVALID to an option that it does not know, OC_UNAVAILABLE without its hardware. */
  oc_status (*create)(const oc_option* const* options, size_t option_count, void** device,
                      oc_error* error);
  /* Required. Called once, after a create that succeeded. */
  void (*destroy)(void* device);
  /* Required. Never returns NULL. */
  const oc_description* (*describe)(void* device);
  /* Required. The claim with this index, or NULL past the last one. */
  const oc_claim* (*claim)(void* device, size_t index);

  /* Eager mode. A plugin has this mode, graph mode or both. */
  oc_status (*run)(void* device, const oc_call* call, oc_error* error);

  /* Graph mode: all three or none. compile sees no data, and reports each result through
   * call->result. execute asks for its results again. It is called any number of times, with new
   * data in tensors of the same shapes, strides and offsets, except along a graph's dynamic axes.
   * release follows each compile that succeeded. */
  oc_status (*compile)(void* device, const oc_call* call, void** executable, oc_error* error);
  oc_status (*execute)(void* device, void* executable, const oc_call* call, oc_error* error);
  void (*release)(void* device, void* executable);

  /* Device memory: all four or none, in which case tensors are in host memory. *memory may be an
   * opaque handle, but not NULL. bytes is never 0. allocate may decline with OC_UNSUPPORTED. The
   * host reuses source as soon as upload returns, and reads target as soon as download does. */
  oc_status (*allocate)(void* device, uint64_t bytes, void** memory, oc_error* error);
  void (*free)(void* device, void* memory);
  oc_status (*upload)(void* device, void* memory, uint64_t offset, const void* source,
                      uint64_t bytes, oc_error* error);
  oc_status (*download)(void* device, void* memory, uint64_t offset, void* target, uint64_t bytes,
                        oc_error* error);

  /* Waits for queued work and reports its errors. Called after each run and execute, but when an
   * eager device runs the ops of a graph, only after the last of them. */
  oc_status (*synchronize)(void* device, oc_error* error);

  /* For a device with a blocked layout of its own: these two and free, in place of allocate, upload
   * and download. upload_tensor makes a tensor like `tensor` (whose data is NULL) from dense
   * row-major host data; download_tensor turns one back. There are then no guards or strides. */
  oc_status (*upload_tensor)(void* device, const oc_tensor* tensor, const void* source,
                             void** memory, oc_error* error);
  oc_status (*download_tensor)(void* device, const oc_tensor* tensor, void* target,
                               oc_error* error);
} oc_plugin;
#define OC_PLUGIN_SIZE OC_END_OF(oc_plugin, download_tensor)

/* The one exported function. It returns static data and does no other work. */
__attribute__((visibility("default"))) const oc_plugin* opconform_plugin(void);

/* ---- Conveniences: not part of the ABI ------------------------------------------------------- */

/* return oc_fail(error, OC_INVALID, "axis %d is out of range", axis); */
__attribute__((format(printf, 3, 4))) static inline oc_status oc_fail(oc_error* error,
                                                                      oc_status status,
                                                                      const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->text, sizeof error->text, format, arguments);
  va_end(arguments);
  return status;
}

/* The address of the element at index zero, where data is a real pointer. */
static inline void* oc_data(const oc_tensor* tensor) {
  return (char*)tensor->data + tensor->byte_offset;
}

static inline int64_t oc_element_count(const oc_tensor* tensor) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < tensor->rank; ++axis) count *= tensor->shape[axis];
  return count;
}

static inline int64_t oc_dense_bytes(const oc_tensor* tensor) {
  return (oc_element_count(tensor) * OC_DTYPE_BITS(tensor->dtype) + 7) / 8;
}

/* The bits of the element at this row-major position, in host memory. For 8 bits or fewer. */
static inline unsigned oc_read_bits(const oc_tensor* tensor, int64_t position) {
  const unsigned bits = OC_DTYPE_BITS(tensor->dtype);
  const unsigned shift = (unsigned)(position * bits % 8);
  const uint8_t* byte = (const uint8_t*)oc_data(tensor) + position * bits / 8;
  const unsigned pair = shift + bits > 8 ? byte[0] | (unsigned)byte[1] << 8 : byte[0];
  return pair >> shift & ((1U << bits) - 1);
}

/* The reverse. Neighbouring elements share bytes, so two threads must not write them at once. */
static inline void oc_write_bits(const oc_tensor* tensor, int64_t position, unsigned value) {
  const unsigned bits = OC_DTYPE_BITS(tensor->dtype);
  const unsigned shift = (unsigned)(position * bits % 8);
  const unsigned mask = ((1U << bits) - 1) << shift;
  const unsigned placed = value << shift & mask;
  uint8_t* byte = (uint8_t*)oc_data(tensor) + position * bits / 8;
  byte[0] = (uint8_t)((byte[0] & ~mask) | placed);
  if (shift + bits > 8) byte[1] = (uint8_t)((byte[1] & ~(mask >> 8)) | placed >> 8);
}

/* NULL if the op has no such attribute. */
static inline const oc_attribute* oc_find_attribute(const oc_call* call, const char* name) {
  for (size_t i = 0; i < call->attribute_count; ++i) {
    if (strcmp(call->attributes[i]->name, name) == 0) return call->attributes[i];
  }
  return NULL;
}

#ifdef __cplusplus
}
#endif

#endif
