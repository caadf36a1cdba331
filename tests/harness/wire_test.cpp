#include <gtest/gtest.h>

#include "harness/device/printed_output.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {
namespace {

wire::Bytes body_of(const wire::Reply& reply) {
  wire::Bytes frame;
  wire::append_frame(reply, frame);
  return {frame.begin() + sizeof(wire::FrameLength), frame.end()};
}

const wire::Reply kReply{.message = "why",
                         .results = {std::nullopt, wire::Returned{{OC_INT8, {2}}, {7, 9}}}};

TEST(Wire, AMessageSurvivesTheTrip) {
  const auto reply = wire::parse<wire::Reply>(body_of(kReply));
  EXPECT_EQ(reply.message, "why");
  ASSERT_EQ(reply.results.size(), 2U);
  EXPECT_FALSE(reply.results[0]);
  EXPECT_EQ(reply.results[1]->data, (wire::Bytes{7, 9}));
}

TEST(Wire, ACutMessageOrAHugeLengthIsRefused) {
  wire::Bytes body = body_of(kReply);
  for (size_t size = 0; size < body.size(); ++size)
    EXPECT_THROW(wire::parse<wire::Reply>(std::span(body).first(size)), wire::Malformed) << size;
  // The length of the message's text follows the stage and the status.
  std::fill_n(body.begin() + 5, 8, 0xff);
  EXPECT_THROW(wire::parse<wire::Reply>(body), wire::Malformed);
}

TEST(PrintedOutput, GoesToTheRightReplyHoweverItArrives) {
  const std::string separator(wire::kOutputSeparator);
  PrintedOutput printed;
  const std::string stream = "one" + separator + separator + "three";
  for (const char c : stream) printed.append({&c, 1});
  EXPECT_EQ(printed.take(), "one");
  EXPECT_EQ(printed.take(), "");
  EXPECT_EQ(printed.take(), "three");
  printed.append(separator + "start" + std::string(100'000, 'x') + "end" + separator);
  const std::string flood = printed.take();
  EXPECT_TRUE(flood.size() < 5000 && flood.starts_with("startx") && flood.ends_with("xend"));
}

}  // namespace
}  // namespace opconform
