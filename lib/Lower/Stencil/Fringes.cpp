#include "Fringes.h"

#include <fmt/format.h>

namespace systole {
namespace {

std::string typeOfFringes(const Fusion &fusion) { return fmt::format("const Fringes<{}>", fusion.graph.axes.size()); }

} // namespace

void declareFringes(Host &host, const Fusion &fusion, const Code &fringes, const Code &tiling, const Code &written) {
  Cone reach = fusion.graph.cone();
  reach.include(fusion.rim.step);
  host.writer.add(
      Declare{typeOfFringes(fusion), fringes.text, {}, {}, {tiling, codeOf(reach, fusion.graph.axes.size()), written}});
}

void copyFringes(Host &host, const Fusion &fusion, const Code &fringes, Boxes &boxes,
                 const std::map<Expr, Code> &asides) {
  const size_t axes = fusion.graph.axes.size();
  Routine kernel(host, "_fringes");
  Writer &writer = kernel.writer();
  const Code own = kernel.addParameter(typeOfFringes(fusion), "fringes", fringes);
  std::vector<Expr> roots;
  for (const Buffer &buffer : fusion.rim.buffers)
    if (buffer.hasFringes)
      roots.insert(roots.end(), {buffer.array, buffer.strides[kMarch], buffer.strides[kMiddle]});
  kernel.importFromHost(roots, {});

  for (const Buffer &buffer : fusion.rim.buffers) {
    if (!buffer.hasFringes)
      continue;
    const std::string &name = buffer.array->name;
    const Code aside = kernel.addParameter(fmt::format("const {} *", cudaNameOf(buffer.type)), name + "_aside",
                                           asides.at(buffer.array));
    for (const Sides &sides : buffer.stored) {
      const Code cells =
          kernel.addParameter(fmt::format("Cells<{}>", axes), name + "_cells", boxes(sides, name + "_cells"));
      writer.add(Perform{
          own.dot("copy")(aside, *writer.find(buffer.array), stridesOf(writer, host.plan, buffer, axes), cells)});
    }
  }
  kernel.finishKernel(fusion.sites[0], "256",
                      {"The new values of the cells whose old ones other blocks were still reading."});
  host.writer.add(kernel.launch("fringes", kernel.kernel(), fringes.dot("grid"), fringes.dot("block")));
}

} // namespace systole
