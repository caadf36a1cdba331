#include "harness/worker/buffer.hpp"

#include <algorithm>

#include "harness/worker/packing.hpp"

namespace opconform::worker {
namespace {

constexpr int64_t kLeastGuardBytes = 256;

bool is_writable(wire::Role role) { return role >= wire::Role::result; }

/// A strided view is copied by the element, for which a call of memcpy costs too much.
void copy_run(uint8_t* to, const uint8_t* from, int64_t bytes) {
  switch (bytes) {
    case 1:
      *to = *from;
      break;
    case 2:
      std::memcpy(to, from, 2);
      break;
    case 4:
      std::memcpy(to, from, 4);
      break;
    case 8:
      std::memcpy(to, from, 8);
      break;
    default:
      std::memcpy(to, from, bytes);
  }
}

void repeat_over(uint8_t* to, int64_t bytes, wire::BorrowedBytes element) {
  copy_run(to, element.data(), std::ssize(element));
  for (int64_t done = std::ssize(element); done < bytes; done *= 2)
    std::memcpy(to + done, to, std::min(done, bytes - done));
}

}  // namespace

int64_t guard_bytes(const Plugin& plugin) {
  return plugin.description().moves_whole_tensors
             ? 0
             : std::max<int64_t>(kLeastGuardBytes, plugin.alignment());
}

// Around inputs, NaN or a large integer, so that reading too far spoils the result. Around results,
// something else, so that copying an input's guard shows too.
uint8_t poison_byte(wire::Role role, oc_dtype dtype) {
  if (role == wire::Role::result || role == wire::Role::intermediate) return 0xa5;
  const uint32_t code = OC_DTYPE_CODE(dtype);
  const bool is_integer =
      code == OC_DTYPE_CODE(OC_INT8) || code == OC_DTYPE_CODE(OC_UINT8) || dtype == OC_BOOL;
  return is_integer ? 0x7b : 0xff;
}

wire::Operand dense_operand(wire::Type type) {
  std::vector<int64_t> strides(type.shape.size(), 1);
  for (size_t axis = strides.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<int64_t>(type.shape[axis], 1);
  return {std::move(type), std::move(strides)};
}

oc_tensor signature_of(const Plugin& plugin, const wire::Operand& operand) {
  const int64_t skipped = plugin.api().allocate != nullptr ? guard_bytes(plugin) : 0;
  return {.struct_size = OC_TENSOR_SIZE,
          .byte_offset =
              static_cast<uint64_t>(skipped + operand.offset * OC_DTYPE_BYTES(operand.type.dtype)),
          .dtype = operand.type.dtype,
          .rank = static_cast<int32_t>(operand.type.shape.size()),
          .shape = operand.type.shape.data(),
          .strides = operand.strides.data()};
}

Buffer::Buffer(const Plugin& plugin, const wire::Operand& operand, wire::Role role, size_t index)
    : plugin_(plugin),
      type_(operand.type),
      strides_(operand.strides),
      data_(operand.data),
      role_(role),
      index_(index),
      writable_(is_writable(role)),
      width_(OC_DTYPE_BYTES(operand.type.dtype)),
      guard_(guard_bytes(plugin)),
      tensor_(signature_of(plugin, operand)) {
  first_ = end_ = origin_ = guard_ + operand.offset * width_;
  if (is_packed(type_.dtype)) {
    end_ += oc_dense_bytes(&tensor_);
    if (!data_.empty()) packed_ = pack(tensor_, data_);
    data_ = packed_;
  } else if (oc_element_count(&tensor_) > 0) {
    end_ += width_;
    for (size_t axis = 0; axis < strides_.size(); ++axis) {
      (strides_[axis] < 0 ? first_ : end_) += strides_[axis] * (type_.shape[axis] - 1) * width_;
    }
  }
  if (plugin.api().upload_tensor == nullptr) {
    tensor_.data = memory_.emplace(plugin, size()).tensor_data(guard_);
    if (memory_->on_host() != nullptr && is_dense()) {
      lay_out(memory_->on_host());
      return;
    }
  }
  upload();
}

Buffer::~Buffer() {
  if (!memory_) plugin_.api().free(plugin_.device(), tensor_.data);
}

template <class Body>
void Buffer::for_each_run(Body&& body) const {
  const int64_t total = oc_dense_bytes(&tensor_);
  size_t outer = strides_.size();
  int64_t run = width_;
  while (outer > 0 && strides_[outer - 1] * width_ == run) run *= type_.shape[--outer];
  if (total == 0) return;
  if (outer == 0 || is_packed(type_.dtype)) return body(origin_, 0, total);
  const int64_t runs_in_row = type_.shape[--outer];
  const int64_t step = strides_[outer] * width_;
  std::vector<int64_t> index(outer);
  int64_t at = origin_;
  for (int64_t dense = 0; dense < total;) {
    for (int64_t i = 0; i < runs_in_row; ++i, dense += run) body(at + i * step, dense, run);
    for (size_t axis = outer; axis-- > 0;) {
      at += strides_[axis] * width_;
      if (++index[axis] < type_.shape[axis]) break;
      at -= strides_[axis] * width_ * type_.shape[axis];
      index[axis] = 0;
    }
  }
}

bool Buffer::is_dense() const {
  int64_t stride = 1;
  for (size_t axis = strides_.size(); axis-- > 0; stride *= type_.shape[axis]) {
    if (strides_[axis] != stride && type_.shape[axis] != 1) return false;
  }
  return true;
}

void Buffer::lay_out(uint8_t* image) const {
  const uint8_t poison = poison_byte(role_, type_.dtype);
  const bool is_covered = is_dense() && !data_.empty();
  std::memset(image, poison, is_covered ? first_ : end_);
  std::memset(image + end_, poison, guard_);
  if (const wire::BorrowedBytes data = data_; std::ssize(data) == width_) {
    for_each_run([=](int64_t at, int64_t, int64_t bytes) { repeat_over(image + at, bytes, data); });
  } else if (!data.empty()) {
    for_each_run(
        [=](int64_t at, int64_t from, int64_t bytes) { copy_run(image + at, &data[from], bytes); });
  }
}

const wire::Bytes& Buffer::image() const {
  if (std::ssize(image_) != size()) {
    image_.resize(size());
    lay_out(image_.data());
  }
  return image_;
}

void Buffer::upload() {
  if (memory_) return memory_->write(0, image());
  void* handle = nullptr;
  checked(plugin_.api().upload_tensor, plugin_.device(), &tensor_, image().data(), &handle);
  tensor_.data = handle;
}

bool Buffer::is_dense_and_intact(wire::BorrowedBytes now) const {
  const auto is_poison = [poison = poison_byte(role_, type_.dtype)](wire::BorrowedBytes guard) {
    return guard.empty() || (guard[0] == poison &&
                             std::memcmp(guard.data(), guard.data() + 1, guard.size() - 1) == 0);
  };
  return is_dense() && is_poison(now.first(first_)) && is_poison(now.subspan(end_)) &&
         (writable_ || std::equal(now.data() + first_, now.data() + end_, data_.data(),
                                  data_.data() + data_.size()));
}

wire::Bytes Buffer::download() const {
  wire::Bytes bytes(size());
  if (memory_) {
    memory_->read(0, bytes);
  } else {
    checked(plugin_.api().download_tensor, plugin_.device(), &tensor_, bytes.data());
  }
  return bytes;
}

wire::Bytes Buffer::inspect(wire::Reply& reply) const {
  wire::Bytes bytes = inspect_bytes(reply);
  if (is_packed(type_.dtype) && !bytes.empty()) return unpack(tensor_, std::move(bytes));
  return bytes;
}

wire::Bytes Buffer::inspect_bytes(wire::Reply& reply) const {
  const uint8_t* const on_host = memory_ ? memory_->on_host() : nullptr;
  const wire::Bytes downloaded = on_host == nullptr ? download() : wire::Bytes();
  const wire::BorrowedBytes in_memory(on_host == nullptr ? downloaded.data() : on_host, size());
  if (is_dense_and_intact(in_memory))
    return writable_ ? wire::Bytes(in_memory.begin() + first_, in_memory.begin() + end_)
                     : wire::Bytes();

  const wire::Bytes& before = image();
  if (!writable_ && std::equal(before.data(), before.data() + size(), in_memory.data())) return {};
  wire::Bytes now(in_memory.begin(), in_memory.end());
  const auto note = [&](bool in_elements, int64_t at) {
    reply.damage.push_back({role_, index_, in_elements, at - first_, end_ - first_});
  };

  // Once the elements are put back as they were, whatever still differs is a guard or a gap.
  wire::Bytes elements(writable_ ? oc_dense_bytes(&tensor_) : 0);
  std::optional<int64_t> modified;
  for_each_run([&](int64_t at, int64_t dense, int64_t bytes) {
    if (writable_) {
      copy_run(&elements[dense], &now[at], bytes);
    } else if (!modified && std::memcmp(&now[at], &before[at], bytes) != 0) {
      modified = std::mismatch(&now[at], &now[at] + bytes, &before[at]).first - now.data();
    }
    copy_run(&now[at], &before[at], bytes);
  });
  if (modified) note(true, *modified);
  if (now != before) {
    note(false, std::ranges::mismatch(now, before).in1 - now.begin());
    // Damage that reaches the far edge of a guard has probably gone on into the heap.
    reply.is_last |= now.front() != before.front() || now.back() != before.back();
  }
  return elements;
}

}  // namespace opconform::worker
