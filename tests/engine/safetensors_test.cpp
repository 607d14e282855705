#include "engine/safetensors.h"

#include "engine/atomic_file.h"
#include "engine/parameters.h"
#include "tests/resource_cap.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> list_of(const HostTensor& tensor) {
  return {tensor.values().begin(), tensor.values().end()};
}

class SafetensorsFile : public FolderTest {
 protected:
  std::string saved() {
    write_safetensors(file("a"),
                      {{{"w", HostTensor::holding({2, 2}, {1, 2, 3, 4})}}, {{"key", "value"}}});
    return contents_of(file("a"));
  }

  std::string why_refused(const std::string& bytes) {
    return refusal([&] { read_safetensors(write("bad", bytes)); });
  }

  static std::string with_header(const std::string& header, const std::string& data = "") {
    std::string length(8, '\0');
    for (int byte = 0; byte < 4; ++byte)
      length[byte] = static_cast<char>(header.size() >> 8 * byte);
    return length + header + data;
  }
};

TEST_F(SafetensorsFile, ReadsWhatItWrote) {
  saved();
  const Safetensors content = read_safetensors(file("a"));
  EXPECT_THAT(content.tensors.at("w").shape, ElementsAre(2, 2));
  EXPECT_THAT(list_of(content.tensors.at("w")), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(content.metadata, ElementsAre(std::pair("key", "value")));
}

TEST_F(SafetensorsFile, ReadsLongMetadataAmongQuotesAndBackslashes) {
  const std::string digits(5000, '7');
  const std::map<std::string, std::string> metadata{
      {"a", "\":\""}, {"b", digits},       {"c", "\\"},  {"d", digits + "\"\\"},
      {"e", ""},      {"f", digits + "8"}, {digits, "g"}};
  write_safetensors(file("a"), {{{"w", HostTensor::holding({1}, {1})}}, metadata});
  EXPECT_TRUE(read_safetensors(file("a")).metadata == metadata);
}

TEST_F(SafetensorsFile, ReadsAnUnpaddedFileWithNoChecksum) {
  const std::string header = R"({"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})";
  ASSERT_NE(header.size() % 4, 0U);
  const Safetensors content =
      read_safetensors(write("b", with_header(header, std::string("\0\0\x80\x3f", 4))));
  EXPECT_THAT(list_of(content.tensors.at("w")), ElementsAre(1));
}

TEST_F(SafetensorsFile, RefusesEveryCutAndEveryChangedValue) {
  const std::string bytes = saved();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT(why_refused(bytes.substr(0, size)), HasSubstr("short")) << size;
  }
  for (const size_t at : {bytes.size() - 1, bytes.size() - 16, bytes.find("value")}) {
    std::string changed = bytes;
    changed[at] ^= 1;
    EXPECT_THAT(why_refused(changed), HasSubstr("checksum"));
  }
}

TEST_F(SafetensorsFile, RefusesForeignFiles) {
  EXPECT_THAT(why_refused("<html>not found</html>"), HasSubstr("not a safetensors file"));
  EXPECT_THAT(why_refused("PK\3\4 and the rest of a checkpoint"), HasSubstr("zip archive"));
  EXPECT_THAT(why_refused("version https://git-lfs.github.com/spec/v1"), HasSubstr("lfs pull"));
  EXPECT_THAT(why_refused(with_header("[1]")), HasSubstr("not a safetensors file"));
  EXPECT_THAT(
      why_refused(with_header(
          R"({"w":{"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]}})", "1234")),
      HasSubstr("does not fit"));
  EXPECT_THAT(refusal([&] { read_safetensors(file("missing")); }), HasSubstr("missing"));
}

TEST_F(SafetensorsFile, RefusesTensorsThatDoNotFillItExactly) {
  EXPECT_THAT(why_refused(saved() + "more"), HasSubstr("after its last tensor"));
  const std::string tensor = R"({"dtype":"F16","shape":[2],"data_offsets":[0,4]})";
  EXPECT_THAT(why_refused(with_header("{\"a\":" + tensor + "}", "12")), HasSubstr("cut short"));
  EXPECT_THAT(why_refused(with_header("{\"a\":" + tensor + ",\"b\":" + tensor + "}", "1234")),
              HasSubstr("overlap"));
}

TEST_F(SafetensorsFile, RefusesAHugeHeaderInLittleMemory) {
  const auto nested = write("nested", with_header(std::string(5'000'000, '[')));
  expect_within({.megabytes = 60, .cpu_seconds = 5}, [&] {
    EXPECT_THAT(refusal([&] { read_safetensors(nested); }), HasSubstr("far more than a model"));
    EXPECT_THAT(why_refused(std::string("\0\0\0\5\0\0\0\0{}", 10)), HasSubstr("cut short"));
  });
}

TEST_F(SafetensorsFile, AFailedWriteKeepsTheOldFile) {
  write("kept", "old");
  create_directory(file("kept.partial"));
  EXPECT_THAT(refusal([&] { write_atomically(file("kept"), {"new"}); }), HasSubstr("kept"));
  EXPECT_EQ(contents_of(file("kept")), "old");
}

TEST(StoredWeights, HaveChannelsBeforePixels) {
  Parameters parameters(cpu_device(), DType::bf16);
  const Tensor kernel = parameters.get("conv.weight", Parameter::Kind::kernel, {1, 1, 3, 2});
  const Tensor matrix = parameters.get("dense.weight", Parameter::Kind::matrix, {1, 3, 1, 2});
  const std::vector<float> values{0, 10, 1, 11, 2, 12};
  for (const Tensor& weight : {kernel, matrix}) weight.write(values);
  const NamedTensors stored = parameters.save();
  EXPECT_THAT(stored.at("conv.weight").shape, ElementsAre(1, 2, 1, 3));
  EXPECT_THAT(stored.at("dense.weight").shape, ElementsAre(1, 6));
  for (const auto& entry : stored)
    EXPECT_THAT(list_of(entry.second), ElementsAre(0, 1, 2, 10, 11, 12));

  parameters.initialize(1);
  parameters.load(stored);
  EXPECT_EQ(matrix.read(), values);
  EXPECT_EQ(kernel.rounded().read(), values);
  EXPECT_THAT(refusal([&] { parameters.load({}); }), HasSubstr("conv.weight is missing"));
}

TEST(StoredWeights, ThatAreLargeHaveOnlyTheirRoundedValuesForInference) {
  Parameters trained(cpu_device(), DType::bf16);
  Parameters loaded(cpu_device(), DType::bf16, Parameters::Use::inference);
  const auto large = [](Parameters& parameters) {
    return parameters.get("dense.weight", Parameter::Kind::matrix, {70, 9, 13, 129});
  };
  const Tensor original = large(trained);
  const Tensor weight = large(loaded);
  trained.initialize(1);
  loaded.load(trained.save());
  EXPECT_EQ(weight.dtype(), DType::bf16);
  EXPECT_TRUE(weight.read() == original.rounded().read());
}

}  // namespace
}  // namespace paraph
