#include "runtime/io/decompression.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <string>

namespace vitgen {
namespace {

using namespace std::string_view_literals;

/// The result of one call to a decompression library.
struct CodecProgress {
  std::size_t unread_size = 0;
  std::size_t unwritten_size = 0;
  bool is_stream_end = false;
  /// Set if the input is corrupt.
  const char* error = nullptr;
};

// A codec decompresses one stream, which starts with bytes that `has_signature` accepts.

struct GzipCodec {
  static constexpr std::string_view kName = "gzip";
  static bool has_signature(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

  GzipCodec() {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  ~GzipCodec() { inflateEnd(&stream); }

  CodecProgress decompress_bytes(std::string_view input, std::span<char> output) {
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = static_cast<uInt>(input.size());
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    const bool is_valid = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
    return {stream.avail_in, stream.avail_out, status == Z_STREAM_END,
            is_valid                ? nullptr
            : stream.msg != nullptr ? stream.msg
                                    : zError(status)};
  }

  z_stream stream{};
};

struct ZstdCodec {
  static constexpr std::string_view kName = "zstd";
  static bool has_signature(std::string_view bytes) {
    const bool is_skippable_frame =
        bytes.size() >= 4 && (bytes[0] & 0xF0) == 0x50 && bytes.substr(1, 3) == "\x2A\x4D\x18";
    return bytes.starts_with("\x28\xB5\x2F\xFD") || is_skippable_frame;
  }

  ZstdCodec() {
    if (context == nullptr) throw std::bad_alloc();
    // Accept the windows of `zstd --long`, up to 2 GB.
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, 31);
  }
  ~ZstdCodec() { ZSTD_freeDCtx(context); }

  CodecProgress decompress_bytes(std::string_view input, std::span<char> output) {
    ZSTD_inBuffer source{input.data(), input.size(), 0};
    ZSTD_outBuffer destination{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context, &destination, &source);
    return {input.size() - source.pos, output.size() - destination.pos, status == 0,
            ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  ZSTD_DCtx* context = ZSTD_createDCtx();
};

struct XzCodec {
  static constexpr std::string_view kName = "xz";
  static bool has_signature(std::string_view bytes) { return bytes.starts_with("\xFD\x37zXZ\0"sv); }

  XzCodec() {
    constexpr std::uint64_t kMaxMemoryBytes = std::uint64_t{2} << 30;
    if (lzma_stream_decoder(&stream, kMaxMemoryBytes, 0) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzCodec() { lzma_end(&stream); }

  CodecProgress decompress_bytes(std::string_view input, std::span<char> output) {
    stream.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream.avail_out = output.size();
    const lzma_ret status = lzma_code(&stream, LZMA_RUN);
    const bool is_valid =
        status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
    return {stream.avail_in, stream.avail_out, status == LZMA_STREAM_END,
            is_valid ? nullptr : "invalid data"};
  }

  lzma_stream stream{};
};

struct Bzip2Codec {
  static constexpr std::string_view kName = "bzip2";
  /// "BZh" is plain ASCII, so also match the magic of the first block or of an empty stream.
  static bool has_signature(std::string_view bytes) {
    return bytes.size() >= 10 && bytes.starts_with("BZh") &&
           (bytes.substr(4, 6) == "1AY&SY" || bytes.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
  }

  Bzip2Codec() {
    if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Codec() { BZ2_bzDecompressEnd(&stream); }

  CodecProgress decompress_bytes(std::string_view input, std::span<char> output) {
    stream.next_in = const_cast<char*>(input.data());
    stream.avail_in = static_cast<unsigned>(input.size());
    stream.next_out = output.data();
    stream.avail_out = static_cast<unsigned>(output.size());
    const int status = BZ2_bzDecompress(&stream);
    return {stream.avail_in, stream.avail_out, status == BZ_STREAM_END,
            status == BZ_OK || status == BZ_STREAM_END ? nullptr : "invalid data"};
  }

  bz_stream stream{};
};

constexpr std::size_t kHeaderBytes = 14;

template <class Codec>
class Decompressor {
 public:
  explicit Decompressor(ByteSource& source) : source_(source) {}

  std::size_t decompress_into(std::span<char> destination) {
    while (codec_ || start_stream()) {
      const std::string_view input = source_.peek_bytes();
      const CodecProgress progress = codec_->decompress_bytes(input, destination);
      source_.skip_bytes(input.size() - progress.unread_size);
      if (progress.error != nullptr) throw_error("corrupt (" + std::string(progress.error) + ")");
      if (progress.is_stream_end) codec_.reset();
      if (progress.unwritten_size < destination.size()) {
        needs_end_block_ = is_bgzip_;
        return destination.size() - progress.unwritten_size;
      }
      if (input.empty() && codec_) throw_error("truncated");
    }
    return 0;
  }

 private:
  bool start_stream() {
    // Tape archives and xz pad streams with zeros.
    while (source_.peek_bytes().starts_with('\0')) source_.skip_bytes(1);
    const std::string_view header = source_.peek_bytes(kHeaderBytes);
    if (!Codec::has_signature(header)) {
      // bgzip ends a file with an empty member, so truncation between members is detectable too.
      if (needs_end_block_) throw_error("truncated (no bgzip end-of-file block)");
      // Like the gzip program, ignore other bytes after a stream.
      const bool is_gzip = GzipCodec::kName == Codec::kName;
      if (header.empty() || (is_gzip && header != "\x1F")) return false;
      throw_error(header.size() < kHeaderBytes ? "truncated"
                                               : "corrupt (other data after its end)");
    }
    is_bgzip_ = GzipCodec::has_signature(header) && header.size() >= kHeaderBytes &&
                header[3] == 4 && header.substr(12, 2) == "BC";
    needs_end_block_ = false;
    codec_ = std::make_unique<Codec>();
    return true;
  }

  [[noreturn]] void throw_error(const std::string& problem) const {
    source_.throw_error_at_line(0, "the " + std::string(Codec::kName) + " file is " + problem +
                                       "; download or compress it again");
  }

  ByteSource& source_;
  /// Null between streams.
  std::unique_ptr<Codec> codec_;
  bool is_bgzip_ = false;
  bool needs_end_block_ = false;
};

template <class Codec>
ByteSource::Producer create_decompressor(ByteSource& source) {
  return [decompressor = std::make_shared<Decompressor<Codec>>(source)](
             std::span<char> destination) { return decompressor->decompress_into(destination); };
}

}  // namespace

DecompressorFactory find_decompressor_factory(ByteSource& source) {
  const std::string_view header = source.peek_bytes(10);
  if (GzipCodec::has_signature(header)) return create_decompressor<GzipCodec>;
  if (ZstdCodec::has_signature(header)) return create_decompressor<ZstdCodec>;
  if (XzCodec::has_signature(header)) return create_decompressor<XzCodec>;
  if (Bzip2Codec::has_signature(header)) return create_decompressor<Bzip2Codec>;
  return nullptr;
}

}  // namespace vitgen
