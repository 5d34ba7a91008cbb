#include <variant>

#include "o2/o2_file.hpp"

namespace tpczip {
namespace detail {

struct O2ReaderState {
  using Contents = std::variant<O2ClusterBuffer, O2CompressedBuffer>;

  O2ReaderState(const std::filesystem::path& path, const Conditions& stated, IoOptions options,
                std::optional<O2Format> statedFormat)
      : file(path, std::move(options)),
        format(statedFormat ? *statedFormat : file.guessFormat()),
        contents(format == O2Format::compressed ? Contents(O2CompressedBuffer(file, stated))
                                                : Contents(O2ClusterBuffer(file, format, stated))) {}

  template <class Kind>
  [[nodiscard]] const Kind& as() const {
    if (const Kind* buffer = std::get_if<Kind>(&contents)) return *buffer;
    throw Error(ErrorKind::badArgument, printable(file.context.path()) + ": holds another kind of buffer");
  }

  O2File file;
  O2Format format;
  Contents contents;
};

}  // namespace detail

O2Reader::O2Reader(const std::filesystem::path& path, const Conditions& conditions, IoOptions options,
                   std::optional<O2Format> format)
    : state_(detail::within(path.string(), [&] {
        return std::make_unique<detail::O2ReaderState>(path, conditions, std::move(options), format);
      })) {}

O2Reader::O2Reader(O2Reader&&) noexcept = default;
O2Reader& O2Reader::operator=(O2Reader&&) noexcept = default;
O2Reader::~O2Reader() = default;

O2Format O2Reader::format() const { return state_->format; }
ClusterFrameInfo O2Reader::clusterInfo() const { return state_->as<detail::O2ClusterBuffer>().info(); }
FrameHeader O2Reader::header() const { return state_->as<detail::O2CompressedBuffer>().header(); }

void O2Reader::read(const ExecSpace& exec, HostFrame& frame) const {
  const auto& buffer = state_->as<detail::O2ClusterBuffer>();
  detail::within(state_->file.context.path(), [&] { buffer.read(state_->file, exec, frame); });
}

void O2Reader::read(const ExecSpace& exec, HostCompressedFrame& compressed) const {
  const auto& buffer = state_->as<detail::O2CompressedBuffer>();
  detail::within(state_->file.context.path(), [&] { buffer.read(state_->file, exec, compressed); });
}

}  // namespace tpczip
