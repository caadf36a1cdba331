#include "harness/device/received.hpp"

#include "text/plain_text.hpp"

namespace opconform {
namespace {

constexpr size_t kLongestName = 256;
/// Beyond any tensor, and far from overflow.
constexpr int64_t kFarthestByte = int64_t{1} << 62;

void require(bool holds) {
  if (!holds) throw wire::Malformed();
}

void tidy(std::string& text, size_t longest = wire::kLongestText) {
  text = valid_utf8(std::string_view(text).substr(0, longest));
}

}  // namespace

wire::Loaded received_loaded(std::span<const uint8_t> frame) {
  auto loaded = wire::parse<wire::Loaded>(frame);
  require(loaded.max_workers > 0 && (loaded.status != OC_OK || loaded.message.empty()));
  tidy(loaded.name, kLongestName);
  for (std::string* text :
       {&loaded.message, &loaded.version, &loaded.libraries, &loaded.instruction_set})
    tidy(*text);
  for (wire::Claim& claim : loaded.claims) tidy(claim.op, kLongestName);
  return loaded;
}

wire::Reply received_reply(std::span<const uint8_t> frame) {
  auto reply = wire::parse<wire::Reply>(frame);
  require(reply.stage <= wire::Reply::Stage::running);
  require(reply.results.size() <= wire::kMostResults &&
          reply.compiled.size() <= wire::kMostResults);
  for (const auto& result : reply.results)
    require(!result || result->type.shape.size() <= OC_MAX_RANK);
  for (const auto& type : reply.compiled) require(!type || type->shape.size() <= OC_MAX_RANK);
  for (const wire::Damage& damage : reply.damage) {
    require(damage.role <= wire::Role::intermediate && damage.index < wire::kMostResults &&
            damage.byte > -kFarthestByte && damage.tensor_bytes >= 0);
  }
  tidy(reply.message);
  tidy(reply.implementation, kLongestName);
  return reply;
}

}  // namespace opconform
