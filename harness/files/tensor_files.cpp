#include "harness/files/tensor_files.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "harness/files/npy.hpp"
#include "harness/files/npz.hpp"
#include "harness/files/safetensors.hpp"
#include "text/input_error.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

constexpr size_t kMostNamesShown = 20;

size_t choose_tensor(const std::vector<std::string>& names, const std::string& given,
                     const std::string& usual_name) {
  const auto found = std::ranges::find(names, given.empty() ? usual_name : given);
  if (found != names.end()) return found - names.begin();
  if (names.empty()) throw InputError("holds no tensor");
  if (given.empty() && names.size() == 1) return 0;
  std::vector<std::string> shown;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kMostNamesShown)))
    shown.push_back(excerpt(name));
  if (names.size() > kMostNamesShown) shown.emplace_back("...");
  throw InputError(fmt::format(R"(has no tensor "{}"; write FILE:NAME, with one of: {})",
                               given.empty() ? usual_name : given, fmt::join(shown, ", ")));
}

/// Any error names the file.
template <class Read>
auto from_opened(const std::filesystem::path& file, const Read& read) {
  try {
    if (std::filesystem::is_directory(file)) throw InputError("is a folder, not a file");
    std::ifstream in(file, std::ios::binary);
    if (!in) throw InputError(std::strerror(errno));
    return read(in);
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace

std::filesystem::path file_of_tensor(const std::string& argument) {
  // A folder's name may hold a colon, and so may a tensor's.
  size_t end = std::string::npos;
  for (const std::string_view ending : {".npz:", ".safetensors:"}) {
    if (const size_t found = argument.find(ending); found != std::string::npos)
      end = std::min(end, found + ending.size() - 1);
  }
  return argument.substr(0, end);
}

StoredTensor read_tensor(const std::string& argument, const std::string& usual_name,
                         std::optional<DType> raw_dtype, const std::vector<DType>& stated) {
  const std::filesystem::path file = file_of_tensor(argument);
  if (file.extension() != ".npz" && file.extension() != ".safetensors")
    return read_npy(file, raw_dtype, stated);
  const std::string given = argument.substr(std::min(file.native().size() + 1, argument.size()));
  const auto choose = [&](const std::vector<std::string>& names) {
    return choose_tensor(names, given, usual_name);
  };
  return from_opened(file, [&](std::istream& in) {
    return file.extension() == ".npz" ? read_npz(file, choose, raw_dtype, stated)
                                      : read_safetensors(in, choose);
  });
}

std::vector<std::string> names_in_safetensors(const std::filesystem::path& file) {
  return from_opened(file, read_safetensors_names);
}

}  // namespace opconform
