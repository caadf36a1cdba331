#include "harness/files/npz.hpp"

#include <minizip/unzip.h>

#include <istream>
#include <memory>

#include "text/input_error.hpp"

namespace opconform {
namespace {

constexpr const char* kDamagedZip = "is not a .npz file, or is damaged";

void require_zip_ok(int status) {
  if (status != UNZ_OK) throw InputError(kDamagedZip);
}

/// The open member, unpacked only as far as it is read.
class ZipMember : public std::streambuf {
 public:
  explicit ZipMember(unzFile zip) : zip_(zip), block_(1 << 16) {}

 private:
  int_type underflow() override {
    const int count = unzReadCurrentFile(zip_, block_.data(), block_.size());
    if (count < 0) throw InputError(kDamagedZip);
    setg(block_.data(), block_.data(), block_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(block_[0]);
  }

  unzFile zip_;
  std::vector<char> block_;
};

}  // namespace

StoredTensor read_npz(const std::filesystem::path& file, const TensorChoice& choose,
                      std::optional<DType> raw_dtype, const std::vector<DType>& stated) {
  const std::unique_ptr<void, decltype(&unzClose)> zip(unzOpen64(file.c_str()), unzClose);
  if (!zip) throw InputError(kDamagedZip);
  std::vector<std::string> names;
  std::vector<unz64_file_pos> places;
  std::string buffer(UINT16_MAX, '\0');
  for (int status = unzGoToFirstFile(zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip.get())) {
    require_zip_ok(status);
    unz_file_info64 member{};
    require_zip_ok(unzGetCurrentFileInfo64(zip.get(), &member, buffer.data(), buffer.size(),
                                           nullptr, 0, nullptr, 0));
    const std::string_view name(buffer.data(), member.size_filename);
    if (!name.ends_with(".npy")) continue;
    names.emplace_back(name.substr(0, name.rfind('.')));
    require_zip_ok(unzGetFilePos64(zip.get(), &places.emplace_back()));
  }
  require_zip_ok(unzGoToFilePos64(zip.get(), &places[choose(names)]));
  require_zip_ok(unzOpenCurrentFile(zip.get()));
  ZipMember member(zip.get());
  std::istream in(&member);
  in.exceptions(std::ios::badbit);
  StoredTensor tensor = parse_npy(in, raw_dtype, stated);
  require_zip_ok(unzCloseCurrentFile(zip.get()));  // This compares the checksum.
  return tensor;
}

}  // namespace opconform
