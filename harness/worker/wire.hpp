#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/// The byte stream between the harness and a worker: frames of a 64-bit length and a message.
/// A message is a struct whose `fields(archive)` lists its members.
namespace opconform::wire {

using Bytes = std::vector<uint8_t>;
/// Bytes that stay where they are: the sender's, or those of the frame that was parsed.
using BorrowedBytes = std::span<const uint8_t>;
using FrameLength = uint64_t;

inline constexpr FrameLength kLongestFrame = FrameLength{1} << 33;
/// The limit on a list of structs. Each takes far more bytes in memory than in the stream.
inline constexpr uint64_t kMostItems = 1 << 17;
inline constexpr size_t kUsualItems = 8;

class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("the worker's byte stream is malformed") {}
};

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept Sequence = requires(T items) {
  items.resize(0);
};

template <class T>
concept Optional = requires(T maybe) {
  maybe.has_value();
};

class Writer {
 public:
  explicit Writer(Bytes& out) : out_(out) {}

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

 private:
  void append(const void* data, size_t size) {
    const auto* first = static_cast<const uint8_t*>(data);
    out_.insert(out_.end(), first, first + size);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      append(&value, sizeof value);
    } else if constexpr (Optional<T>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (Sequence<T> || std::is_same_v<T, BorrowedBytes>) {
      put(uint64_t{value.size()});
      if constexpr (Plain<typename T::value_type>) {
        append(value.data(), value.size() * sizeof(typename T::value_type));
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      const_cast<T&>(value).fields(*this);
    }
  }

  Bytes& out_;
};

/// Checks every length against the bytes that are left.
class Reader {
 public:
  explicit Reader(std::span<const uint8_t> in) : in_(in) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

  [[nodiscard]] bool at_end() const { return in_.empty(); }

 private:
  BorrowedBytes borrow(size_t size) {
    if (size > in_.size()) throw Malformed();
    return std::exchange(in_, in_.subspan(size)).first(size);
  }

  void take(void* data, size_t size) {
    if (size > 0) std::memcpy(data, borrow(size).data(), size);
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = next<uint8_t>() != 0;
    } else if constexpr (Plain<T>) {
      take(&value, sizeof value);
    } else if constexpr (Optional<T>) {
      if (next<bool>()) get(value.emplace());
    } else if constexpr (std::is_same_v<T, BorrowedBytes>) {
      value = borrow(next<uint64_t>());
    } else if constexpr (Sequence<T>) {
      using Item = typename T::value_type;
      const auto count = next<uint64_t>();
      if constexpr (Plain<Item>) {
        if (count > in_.size() / sizeof(Item)) throw Malformed();
        if constexpr (sizeof(Item) == 1) {
          const BorrowedBytes bytes = borrow(count);
          value.assign(bytes.begin(), bytes.end());
        } else {
          value.resize(count);
          take(value.data(), count * sizeof(Item));
        }
      } else {
        if (count > kMostItems) throw Malformed();
        value.reserve(std::min<size_t>(count, kUsualItems));
        for (uint64_t i = 0; i < count; ++i) get(value.emplace_back());
      }
    } else {
      value.fields(*this);
    }
  }

  std::span<const uint8_t> in_;
};

template <class Message>
void append_frame(const Message& message, Bytes& out) {
  const size_t start = out.size();
  Writer{out}(FrameLength{0}, message);
  const FrameLength length = out.size() - start - sizeof length;
  std::memcpy(&out[start], &length, sizeof length);
}

template <class Message>
Message parse(std::span<const uint8_t> frame) {
  Message message;
  Reader reader(frame);
  reader(message);
  if (!reader.at_end()) throw Malformed();
  return message;
}

}  // namespace opconform::wire
