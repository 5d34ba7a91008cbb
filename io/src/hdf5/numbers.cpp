#include "hdf5/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <limits>
#include <optional>
#include <sstream>

namespace tpczip::detail {
namespace {

using NumberKind = NumberType::Kind;

/// Calls visit(T{}) for the C++ type of `type`.
template <class Visitor>
void visitNumberType(NumberType type, const Visitor& visit) {
  type.bigEndian = false;
  const auto visitMatch = [&](auto... zeros) {
    ((type == NumberType::of<decltype(zeros)>() ? visit(zeros) : void()), ...);
  };
  visitMatch(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{}, std::int8_t{}, std::int16_t{},
             std::int32_t{}, std::int64_t{}, float{}, double{});
}

// HDF5's conversions trust these fields, which old files keep without a checksum.
void checkBitFields(hid_t type, H5T_class_t typeClass) {
  const std::size_t bits = 8 * H5Tget_size(type);
  const std::size_t precision = H5Tget_precision(type);
  bool sound = bits <= 128 && precision != 0 && precision + checked(H5Tget_offset(type)) <= bits;
  if (typeClass == H5T_FLOAT) {
    std::size_t sign = 0;
    std::size_t exponent = 0;
    std::size_t exponentBits = 0;
    std::size_t mantissa = 0;
    std::size_t mantissaBits = 0;
    checked(H5Tget_fields(type, &sign, &exponent, &exponentBits, &mantissa, &mantissaBits));
    sound = sound && sign < bits && exponentBits >= 1 && exponentBits <= 15 && exponent + exponentBits <= bits &&
            mantissaBits >= 1 && mantissa + mantissaBits <= bits;
  }
  if (!sound) failFile("has a type of number that cannot be read");
}

std::optional<NumberType> commonNumberType(hid_t type, H5T_class_t typeClass) {
  const std::size_t size = H5Tget_size(type);
  const bool bigEndian = size > 1 && checked(H5Tget_order(type)) == H5T_ORDER_BE;
  if (typeClass == H5T_FLOAT) {
    for (const hid_t ieee : {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE}) {
      if (checked(H5Tequal(type, ieee)) != 0) return NumberType{NumberKind::floatingPoint, size, bigEndian};
    }
    return std::nullopt;
  }
  if (size > 8 || !std::has_single_bit(size) || H5Tget_precision(type) != 8 * size) return std::nullopt;
  const bool isSigned = typeClass == H5T_INTEGER && checked(H5Tget_sign(type)) != H5T_SGN_NONE;
  return NumberType{isSigned ? NumberKind::signedInteger : NumberKind::unsignedInteger, size, bigEndian};
}

void makeLittleEndian(NumberType type, void* numbers, std::size_t count) {
  if (!type.bigEndian) return;
  visitNumberType(type, [&](auto zero) {
    auto* bytes = static_cast<std::uint8_t*>(numbers);
    for (std::size_t index = 0; index < count; ++index, bytes += sizeof zero) std::reverse(bytes, bytes + sizeof zero);
  });
}

template <class To, class From>
bool holds(From value) {
  if constexpr (std::is_floating_point_v<To>) {
    const double size = std::abs(static_cast<double>(value));
    return !(size > std::numeric_limits<To>::max()) || std::isinf(size);
  } else if constexpr (std::is_floating_point_v<From>) {
    const double wide = value;
    return wide >= 0 && wide <= std::numeric_limits<To>::max() && static_cast<To>(wide) == wide;
  } else {
    return std::in_range<To>(value);
  }
}

template <class From, class To>
void convertAll(const From* from, To* to, std::size_t count, std::uint64_t firstEntry) {
  bool allHeld = true;
  for (std::size_t index = 0; index < count; ++index) {
    const bool held = holds<To>(from[index]);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here, and one that is held is not negative.
    to[index] = static_cast<To>(held ? from[index] : From{});
    allHeld &= held;
  }
  if (allHeld) return;
  const From* culprit = std::find_if_not(from, from + count, holds<To, From>);
  within("entry " + std::to_string(firstEntry + (culprit - from)), [&] {
    if constexpr (std::is_floating_point_v<To>) checkFitsFloat(*culprit);
    checkWholeNumber(*culprit, 0, std::numeric_limits<To>::max());
  });
}

std::string numberText(long double value) {
  std::ostringstream text;
  const bool isInteger = value == std::trunc(value) && std::abs(value) < 1e20L;
  text << std::setprecision(isInteger ? 20 : 17) << value;
  return text.str();
}

}  // namespace

hid_t NumberType::hdf5Type() const {
  if (kind == Kind::floatingPoint) return size == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
  const bool isSigned = kind == Kind::signedInteger;
  if (size == 1) return isSigned ? H5T_STD_I8LE : H5T_STD_U8LE;
  if (size == 2) return isSigned ? H5T_STD_I16LE : H5T_STD_U16LE;
  if (size == 4) return isSigned ? H5T_STD_I32LE : H5T_STD_U32LE;
  return isSigned ? H5T_STD_I64LE : H5T_STD_U64LE;
}

StoredNumbers::StoredNumbers(hid_t fileType) {
  const Handle base(checked(H5Tget_class(fileType)) == H5T_ENUM ? H5Tget_super(fileType) : H5Tcopy(fileType));
  const H5T_class_t typeClass = checked(H5Tget_class(base));
  if (typeClass == H5T_STRING) failFile("holds text, not numbers");
  if (typeClass != H5T_INTEGER && typeClass != H5T_FLOAT && typeClass != H5T_BITFIELD) {
    failFile("holds records, lists or references, not plain numbers");
  }
  if (H5Tget_size(base) != H5Tget_size(fileType)) failFile("has a damaged type");
  checkBitFields(base, typeClass);
  const std::optional<NumberType> common = commonNumberType(base, typeClass);
  asInFile = common.has_value();
  type = common.value_or(NumberType::of<double>());
  memoryType = Handle(H5Tcopy(asInFile ? fileType : H5T_NATIVE_DOUBLE));
}

void convertNumbers(NumberType fromType, void* from, NumberType toType, void* to, std::size_t count,
                    std::uint64_t firstEntry) {
  makeLittleEndian(fromType, from, count);
  visitNumberType(fromType, [&](auto zero) {
    const auto* source = static_cast<const decltype(zero)*>(from);
    if (toType.kind == NumberKind::floatingPoint) return convertAll(source, static_cast<float*>(to), count, firstEntry);
    if (toType.size == 1) return convertAll(source, static_cast<std::uint8_t*>(to), count, firstEntry);
    if (toType.size == 2) return convertAll(source, static_cast<std::uint16_t*>(to), count, firstEntry);
    return convertAll(source, static_cast<std::uint32_t*>(to), count, firstEntry);
  });
}

long double valueOf(NumberType type, void* number) {
  makeLittleEndian(type, number, 1);
  long double value = 0;
  visitNumberType(type, [&](auto typed) {
    std::memcpy(&typed, number, sizeof typed);
    value = typed;
  });
  return value;
}

void checkWholeNumber(long double value, long double lowest, long double highest) {
  if (!std::isfinite(value) || value != std::trunc(value)) {
    failFile(numberText(value) + " is not a whole number" + (std::isfinite(value) ? ": it has a fraction" : ""));
  }
  if (value >= lowest && value <= highest) return;
  const char* cause = value > highest ? " is too large" : " is too small";
  if (value < 0 && lowest >= 0) cause = " is negative";
  failFile(numberText(value) + cause + ", out of the range " + numberText(lowest) + " to " + numberText(highest));
}

void checkFitsFloat(long double value) {
  if (std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max()) {
    failFile(numberText(value) + " is too large for a 32-bit float");
  }
}

}  // namespace tpczip::detail
