// What --explain=json prints. docs/explaining.md lists the fields.
#include "Words.h"

#include <llvm/Support/JSON.h>

#include <array>
#include <cmath>

namespace systole {
namespace {

/// Changes when a field goes or takes another meaning, but not when one is added.
constexpr int kJsonVersion = 1;

class JsonWriter {
public:
  explicit JsonWriter(llvm::raw_ostream &stream) : json_(stream, 2) {}

  void write(const Explanation &explanation) {
    json_.object([&] {
      field("version", kJsonVersion);
      field("regions", explanation.regions);
    });
  }

private:
  template <class Value> void field(std::string_view key, const Value &value) {
    json_.attributeBegin(key);
    write(value);
    json_.attributeEnd();
  }
  void fieldOrNull(std::string_view key, const std::string &text) {
    text.empty() ? json_.attribute(key, nullptr) : field(key, text);
  }

  template <std::integral Number> void write(Number number) { json_.value(number); }
  void write(double number) { std::isfinite(number) ? json_.value(number) : json_.value(nullptr); }
  void write(std::string_view text) {
    json_.value(llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text));
  }
  template <class Item> void write(const std::vector<Item> &items) {
    json_.array([&] {
      for (const Item &item : items)
        write(item);
    });
  }
  template <class Pairs> void objectField(std::string_view key, const Pairs &pairs) {
    json_.attributeObject(key, [&] {
      for (const auto &[name, value] : pairs)
        field(name, value);
    });
  }

  void write(const Detail &detail) {
    json_.object([&] {
      field("key", detail.key);
      field("text", detail.text);
    });
  }

  void write(const Reads &reads) {
    static constexpr std::array<std::string_view, 4> kSupplies = {"direct", "loaded", "queued", "computed"};
    json_.object([&] {
      field("array", reads.array);
      field("supply", kSupplies.at(reads.supply));
      json_.attributeObject("from", [&] {
        for (const auto &[source, count] : reads.counts)
          field(nameOf(source), count);
      });
    });
  }

  void write(const std::optional<Prediction> &prediction) {
    if (!prediction)
      return json_.value(nullptr);
    json_.object([&] {
      field("unit", prediction->isPerTerm ? "term" : "cell");
      field("model", prediction->isRoofline ? "roofline" : "scheduler");
      field("assumes_trips", prediction->assumesTrips);
      field("bytes", prediction->bytes);
      field("operations", prediction->operations);
      field("shuffles", prediction->shuffles);
      field("halo_waste", prediction->haloWaste);
      field("memory_ceiling", prediction->memoryCeiling());
      field("arithmetic_ceiling", prediction->arithmeticCeiling());
      field("bound", nameOf(prediction->bound));
      field("speed", prediction->speed);
    });
  }

  void write(const KernelFacts &kernel) {
    static constexpr std::array<std::string_view, 3> kRoles = {"main", "fallback", "conversion"};
    json_.object([&] {
      field("name", kernel.name);
      field("helpers", kernel.helpers);
      field("alternatives", kernel.alternatives);
      field("role", kRoles.at(kernel.role));
      field("mapping", kernel.mapping);
      field("lines", kernel.lines);
      objectField("axes", kernel.axes);
      objectField("schedule", kernel.schedule);
      field("reads", kernel.reads);
      field("prediction", kernel.prediction);
      fieldOrNull("why_not_fused", kernel.whyNotFused);
      fieldOrNull("why_not_merged", kernel.whyNotMerged);
      field("details", kernel.details);
    });
  }

  void write(const NestFacts &nest) {
    json_.object([&] {
      field("line", nest.line);
      field("kernel", nest.kernel);
      field("reads", nest.reads);
      field("writes", nest.writes);
      field("sources", std::vector(nest.sources.begin(), nest.sources.end()));
    });
  }

  void write(const Totals &totals) {
    json_.object([&] {
      field("per", std::string_view(totals.isStep ? "step" : "call"));
      fieldOrNull("counter", totals.counter);
      field("line", totals.line);
      field("launches", totals.launches);
      field("bytes", totals.bytes.value_or(NAN));
      field("least_bytes", totals.leastBytes.value_or(NAN));
      field("assumes_one_size", totals.assumesOneSize);
      field("nests", totals.nests);
    });
  }

  void write(const ArrayFacts &array) {
    json_.object([&] {
      field("name", array.name);
      field("type", array.type);
      field("copied_in", array.isCopiedIn);
      field("copied_out", array.isCopiedOut);
      field("argument", array.isArgument);
    });
  }

  void write(const LayoutFacts &layout) {
    json_.object([&] {
      field("arrays", layout.arrays);
      field("layout", layout.arrangement);
      field("description", layout.description);
    });
  }

  void write(const VariantFacts &variant) {
    json_.object([&] {
      fieldOrNull("when", variant.when);
      field("fp", variant.fp);
      field("kernels", variant.kernels);
      field("totals", variant.totals);
      field("arrays", variant.arrays);
      field("layouts", variant.layouts);
      field("must_not_overlap", variant.exclusive);
      field("runs_on_host_if", variant.fallbacks);
    });
  }

  void write(const HostNote &note) {
    json_.object([&] {
      field("line", note.line);
      field("text", note.text);
    });
  }

  void write(const RegionFacts &region) {
    json_.object([&] {
      field("file", region.file);
      field("line", region.line);
      field("function", region.function);
      field("launcher", region.symbol);
      field("variants", region.variants);
      field("host", region.host);
    });
  }

  llvm::json::OStream json_;
};

} // namespace

std::string asJson(const Explanation &explanation) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  JsonWriter(stream).write(explanation);
  return text + "\n";
}

} // namespace systole
