#include "tpczip/jobs/packing.hpp"

#include <gtest/gtest.h>

namespace tpczip::test {
namespace {

TEST(Packing, KeepsAnyBytesAndRefusesEveryCut) {
  using Message = std::variant<int, jobs::FileResult>;
  jobs::FileResult result;
  result.part = "not UTF-8: \xff";
  result.errors = {std::string("a\0b", 3), ""};
  result.frames.emplace_back().seconds.kernels = {{"attach", 0.5}, {"reject", 2}};
  result.frames.emplace_back().witnesses = Witnesses{.nOffCentre = 7};
  const std::string bytes = jobs::pack(Message(result));

  const auto again = std::get<jobs::FileResult>(jobs::unpack<Message>(bytes));
  EXPECT_EQ(again.part, result.part);
  EXPECT_EQ(again.errors, result.errors);
  EXPECT_EQ(again.frames.at(0).seconds.kernels, result.frames[0].seconds.kernels);
  EXPECT_EQ(again.frames.at(0).witnesses, std::nullopt);
  EXPECT_EQ(again.frames.at(1).witnesses, result.frames[1].witnesses);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(jobs::unpack<Message>(bytes.substr(0, size)), std::logic_error);
}

}  // namespace
}  // namespace tpczip::test
