#include "harness/data/recorded_values.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <mutex>

#include "harness/files/tensor_files.hpp"
#include "text/input_error.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

struct RecordedFiles {
  std::mutex mutex;
  std::map<std::string, std::filesystem::path> by_tensor;
};

RecordedFiles& recorded_files() {
  static RecordedFiles files;
  return files;
}

/// Axes are matched from the last, as in broadcasting.
Bytes resized(const StoredTensor& tensor, const Shape& shape) {
  const size_t width = bytes_of(tensor.dtype);
  const Shape strides = dense_strides(tensor.shape);
  const int64_t count = element_count(shape);
  Bytes bytes(count * width);
  for (int64_t i = 0; i < count; ++i) {
    int64_t source = 0;
    int64_t rest = i;
    for (size_t back = 1; back <= std::min(shape.size(), strides.size()); ++back) {
      const int64_t extent = shape[shape.size() - back];
      const size_t axis = strides.size() - back;
      source += rest % extent % tensor.shape[axis] * strides[axis];
      rest /= extent;
    }
    std::memcpy(&bytes[i * width], &tensor.bytes[source * width], width);
  }
  return bytes;
}

}  // namespace

void open_recorded_tensors(const std::filesystem::path& file) {
  const std::vector<std::string> names = names_in_safetensors(file);
  const std::lock_guard lock(recorded_files().mutex);
  for (const std::string& name : names) recorded_files().by_tensor[name] = file;
}

std::filesystem::path file_of_recorded(const std::string& name) {
  const std::lock_guard lock(recorded_files().mutex);
  const auto found = recorded_files().by_tensor.find(name);
  if (found == recorded_files().by_tensor.end())
    throw InputError(fmt::format("no --workload has the recorded tensor {}", excerpt(name)));
  return found->second;
}

Tensor recorded_values(const std::string& name, const TensorType& type) {
  const StoredTensor tensor =
      read_tensor(file_of_recorded(name).string() + ":" + name, name, std::nullopt);
  if (tensor.dtype == type.dtype && tensor.shape == type.shape) return decode(type, tensor.bytes);
  if (tensor.dtype != type.dtype || tensor.bytes.empty())
    throw InputError(fmt::format("the recorded tensor {} is {} {}", name, name_of(tensor.dtype),
                                 describe(tensor.shape)));
  return decode(type, resized(tensor, type.shape));
}

}  // namespace opconform
