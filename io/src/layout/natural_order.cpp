#include "tpczip/internal/natural_order.hpp"

#include <algorithm>

namespace tpczip::detail {
namespace {

std::size_t digitRunEnd(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of("0123456789", at), text.size());
}

std::string_view withoutLeadingZeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

}  // namespace

bool naturallyBefore(std::string_view left, std::string_view right) {
  std::size_t leftAt = 0;
  std::size_t rightAt = 0;
  while (leftAt < left.size() && rightAt < right.size()) {
    const std::size_t leftEnd = digitRunEnd(left, leftAt);
    const std::size_t rightEnd = digitRunEnd(right, rightAt);
    if (leftEnd == leftAt || rightEnd == rightAt) {
      if (left[leftAt] != right[rightAt]) return left.substr(leftAt, 1) < right.substr(rightAt, 1);
      ++leftAt;
      ++rightAt;
      continue;
    }
    const std::string_view leftNumber = withoutLeadingZeros(left.substr(leftAt, leftEnd - leftAt));
    const std::string_view rightNumber = withoutLeadingZeros(right.substr(rightAt, rightEnd - rightAt));
    if (leftNumber.size() != rightNumber.size()) return leftNumber.size() < rightNumber.size();
    if (leftNumber != rightNumber) return leftNumber < rightNumber;
    leftAt = leftEnd;
    rightAt = rightEnd;
  }
  if (leftAt == left.size() && rightAt == right.size()) return left < right;
  return leftAt == left.size();
}

}  // namespace tpczip::detail
