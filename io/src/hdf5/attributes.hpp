#pragma once

#include <limits>
#include <string>
#include <vector>

#include "hdf5/numbers.hpp"
#include "hdf5/objects.hpp"
#include "hdf5/raw_values.hpp"

namespace tpczip::detail {

/// The attributes of an object that outlives this. Each is found in any letter case, and may be a scalar or an array of
/// one entry, of any type that holds its value. Asking for the value of one that is missing is an Error.
class Attributes {
 public:
  explicit Attributes(hid_t object) : object_(object), names_(Names::ofAttributes(object)) {}

  bool has(const std::string& name);
  /// Whether it exists and is one string. This does not count as asking for it.
  bool isText(const std::string& name);
  /// Without spaces at its end.
  std::string text(const std::string& name);
  /// Of one that exists, with any number of entries.
  std::vector<std::string> texts(const std::string& name);
  /// As it is stored. Its errors do not name it.
  long double number(const std::string& name);
  float real(const std::string& name);

  template <class T>
  T whole(const std::string& name, T lowest = std::numeric_limits<T>::min(),
          T highest = std::numeric_limits<T>::max()) {
    return within(name, [&] {
      const long double value = number(name);
      checkWholeNumber(value, lowest, highest);
      return static_cast<T>(value);
    });
  }

  /// Those that were not asked for.
  [[nodiscard]] std::vector<std::string> others() const { return names_.others(); }

 private:
  Handle openSingle(const std::string& name);

  hid_t object_;
  Names names_;
};

/// All values of an attribute, in its own type.
struct AttributeValues {
  explicit AttributeValues(hid_t attribute);

  Handle type;
  Handle space;
  RawValues values;
};

void writeNumberAttribute(hid_t object, const std::string& name, NumberType type, const void* value);

template <class T>
void writeNumber(hid_t object, const std::string& name, T value) {
  writeNumberAttribute(object, name, NumberType::of<T>(), &value);
}

/// Writes a fixed-length UTF-8 string.
void writeText(hid_t object, const std::string& name, const std::string& text);
void writeTexts(hid_t object, const std::string& name, const std::vector<std::string>& texts);

/// Copies an attribute, and makes its strings fixed-length UTF-8. Gives false, and copies nothing, if it holds
/// references, which mean nothing in another file.
bool copyAttribute(hid_t from, const std::string& name, hid_t to, const std::string& newName);

}  // namespace tpczip::detail
