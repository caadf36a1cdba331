#include "harness/files/own_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "harness/files/npy.hpp"
#include "reports/reader.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

std::string start_of(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string start(1 << 16, '\0');
  if (!in || in.read(start.data(), std::ssize(start)).bad())
    throw InputError(fmt::format("{}: {}", single_line(file.string()), std::strerror(errno)));
  start.resize(in.gcount());
  return start;
}

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// How the file of this name begins. Any other name is taken for a journal's.
std::string_view opening_of(const fs::path& name) {
  if (name == "report.json")
    return "{\n  \"format\": \"opconform-report\",\n  \"version\": 1,\n  \"run\": {\"seed\":";
  if (name == "sweep.json")
    return "{\n  \"format\": \"opconform-sweep\",\n  \"version\": 1,\n  \"run\": {\"seed\":";
  if (name == ".progress.json") return R"({"journal_bytes": )";
  if (name == "summary.md") return "## opconform: ";
  if (name == "junit.xml")
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opconform\" tests=";
  if (name.extension() == ".html") return "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n";
  return R"({"device":")";
}

/// Whether the file starts as one of this name does. A write that was cut short may have left only
/// part of the opening, or nothing.
bool is_begun_like(std::string_view start, const fs::path& name) {
  const std::string_view opening = opening_of(name);
  return start.starts_with(opening) || opening.starts_with(start);
}

bool is_journal(std::string_view start, const fs::path& name) {
  const std::string_view line = start.substr(0, start.find('\n'));
  const bool is_cut = line == start && !line.ends_with('}');
  return is_begun_like(start, name) &&
         (is_cut || (holds(line, R"(","direction":")") && holds(line, R"(","verdict":")")));
}

/// Recognises a report that another tool has reformatted.
bool is_valid_report(const fs::path& file) {
  try {
    const JsonNode root = JsonNode::read(file, kLargestReportMebibytes);
    if (file.filename() == "sweep.json") {
      read_sweep_report(root);
    } else {
      read_report(file.filename() == "report.json" ? root : root.at("report"));
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool is_own(const fs::path& file) {
  const fs::path name = file.filename();
  const fs::path extension = name.extension();
  const std::string start = start_of(file);
  if (extension == ".npy") return is_own_npy(start);
  if (extension == ".py")
    return start.empty() || start.starts_with(std::string("# ") + kReproducerOpening);
  if (extension == ".new") return is_begun_like(start, name.stem().string().substr(1));
  if (name == "cases.jsonl" || name.stem() == ".cases") return is_journal(start, name);
  if (!start.starts_with(opening_of(name))) return extension == ".json" && is_valid_report(file);
  return extension != ".html" || holds(start, "<title>opconform report</title>");
}

}  // namespace

void check_replaceable(const fs::path& file) {
  const fs::file_status status = fs::symlink_status(file);
  // A draft is written through a link, and a device such as /dev/null has no contents to lose.
  const bool is_sink = file.extension() == ".new" && fs::is_character_file(file);
  if (!fs::exists(status) || is_sink || (fs::is_regular_file(status) && is_own(file))) return;
  throw InputError(fmt::format(
      "{} would be replaced, but {}; move it, or choose another folder", single_line(file.string()),
      fs::is_symlink(status) ? "it is a link" : "opconform did not write it"));
}

}  // namespace opconform
