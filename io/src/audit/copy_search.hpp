#pragma once

#include <string>
#include <vector>

#include "hdf5/objects.hpp"

namespace tpczip::detail {

/// Looks for objects and attributes of an input in its output, and names each that is not there or cannot be read.
/// A `home` is the object of the output in which to look, or kNoHome.
class CopySearch {
 public:
  static constexpr hid_t kNoHome = H5I_INVALID_HID;

  /// `input` and `context` must outlive it.
  CopySearch(hid_t input, const IoContext& context) : input_(input), context_(&context) {}

  /// Those attributes of `owner`, and its comment. `path` is empty for a root or a frame.
  void findAttributes(hid_t owner, const std::vector<std::string>& names, hid_t home, const std::string& path);
  /// `top` with all below it, as the member `name` of `home`.
  void findTree(const Handle& top, hid_t home, const std::string& name);

  void miss(const std::string& finding);

  /// Calls `work`, and takes an Error from it as a finding about `what`. Gives whether there was none.
  template <class Work>
  bool check(const std::string& what, const Work& work) {
    try {
      within(what, work);
      return true;
    } catch (const Error& error) {
      miss(error.what());
    }
    return false;
  }

  /// Throws one Error with the findings, if there are any.
  void close() const;

 private:
  void findObject(const Handle& object, hid_t home, const std::string& path);
  void findLink(const Link& link, const Handle& top, hid_t home, const std::string& path);

  hid_t input_;
  const IoContext* context_;
  std::string findings_;
  std::size_t nFindings_ = 0;
};

}  // namespace tpczip::detail
