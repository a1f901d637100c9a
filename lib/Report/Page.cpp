#include "systole/Report/Page.h"

#include "Drawings.h"
#include "Listings.h"
#include "Svg.h"
#include "Words.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr std::string_view kStyleSheet = R"(
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --soft: #59636e; --rule: #d1d9e0; --panel: #f6f8fa;
  --link: #0969da; --bad: #cf222e }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --ink: #e6edf3; --soft: #9ea7b3; --rule: #30363d; --panel: #151b23; --link: #58a6ff;
    --bad: #ff7b72 }
}
* { box-sizing: border-box }
body { margin: 0 auto; padding: 16px clamp(10px, 2vw, 28px) 48px; max-width: 1560px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 8px 0 }
h2 { font-size: 19px; margin: 36px 0 10px; padding-top: 14px; border-top: 2px solid var(--rule) }
h3 { font-size: 16px; margin: 0; display: inline }
h4 { font-size: 13px; margin: 0 0 4px; color: var(--soft) }
a { color: var(--link); text-decoration: none }
small, .note, dt, th, pre i { color: var(--soft); font-weight: normal; font-style: normal }
.spills, .wasteful { color: var(--bad); font-weight: 600 }
.beside { display: flex; flex-wrap: wrap; gap: 16px 28px; align-items: flex-start; margin: 12px 0 }
.beside > * { flex: 1 1 420px; min-width: 0 }
.beside > .wide { flex: 2 1 640px }
.beside > figure { flex: 0 1 auto; margin: 0; overflow-x: auto }
svg { display: block; max-width: 100%; height: auto }
svg.schedule { min-width: 620px }
svg text[fill="#768390"] { fill: var(--soft) }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 4px 16px 4px 0; border-bottom: 1px solid var(--rule); text-align: left; white-space: nowrap }
td.instance { white-space: normal; min-width: 10em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 14px; margin: 0 0 12px; font-size: 14px }
dd { margin: 0 }
details { margin: 14px 0; padding: 10px clamp(8px, 1vw, 16px); border: 1px solid var(--rule); border-radius: 8px }
summary { cursor: pointer }
pre { margin: 0; padding: 8px 0; max-height: 560px; overflow: auto; background: var(--panel); border-radius: 6px;
  font-size: 12.5px; line-height: 1.45; tab-size: 4 }
summary + pre { margin-top: 10px; max-height: 85vh }
pre code { display: block; width: max-content; min-width: 100% }
pre span { display: block; padding: 0 10px }
pre span[data-n]::before { content: attr(data-n); display: inline-block; width: 4ch; margin-right: 2ch;
  text-align: right; color: var(--soft) }
.source code { width: auto; white-space: pre-wrap }
.source pre span { padding-left: calc(10px + 14ch); text-indent: -14ch }
.source pre span::before { text-indent: 0 }
.nest { background: #3b82f622 }
.shuffle { background: #e0701a30 }
)";

std::string definitionsOf(const std::vector<Detail> &details) {
  std::string html;
  for (const auto &[key, text] : details)
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", escaped(key), escaped(text));
  return html.empty() ? "" : "<dl>\n" + html + "</dl>\n";
}

std::string tableOf(std::initializer_list<std::string_view> heads, const std::string &rows) {
  return fmt::format("<div class=\"scrolls\"><table>\n<tr><th>{}</th></tr>\n{}</table></div>\n",
                     fmt::join(heads, "</th><th>"), rows);
}

std::string figureOf(const std::string &svg) { return svg.empty() ? "" : "<figure>\n" + svg + "</figure>\n"; }

std::string spillsCell(int bytes) { return fmt::format("<td{}>{}</td>", bytes > 0 ? " class=\"spills\"" : "", bytes); }

class PageWriter {
public:
  explicit PageWriter(const PageContents &contents) : contents_(contents) {}

  std::string write(const Explanation &explanation) {
    std::string regions;
    for (const RegionFacts &region : explanation.regions)
      regions += regionSection(region);
    return fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<title>{0} · Systole</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n{2}{3}"
                       "<h2>Whole files</h2>\n<details><summary>Source</summary>{4}</details>\n"
                       "<details><summary>Kernels and launchers</summary>{5}</details>\n</body>\n</html>\n",
                       escaped(contents_.path), kStyleSheet, overview(explanation), regions,
                       listingOf(contents_.source), listingOf(contents_.kernels));
  }

private:
  std::string overview(const Explanation &explanation) const {
    if (kernels_ == 0)
      return "<p>This file has no kernel.</p>\n";
    const Target &target = *explanation.target;
    const Resources &resources = contents_.resources;
    const std::string registers =
        resources.whyNone.empty()
            ? fmt::format("Registers and spills are from ptxas, for {}.", target.architecture)
            : fmt::format("There are no registers and spills from ptxas, since {}.", escaped(resources.whyNone));
    return fmt::format(
        "<p class=\"note\">Speeds are predictions for {} and a grid that fills it, not "
        "measurements. {}</p>\n{}{}<div class=\"beside\">\n{}{}</div>\n",
        target.name, registers, resources.log.empty() ? "" : listingOf(resources.log),
        tableOf({"Region", "Line", "In", "Launches", "Bytes for each cell", "The least, unless steps are merged"},
                totalRows_),
        tableOf({"Kernel", "Line", "Mapping", "Bound by", "Speed", "Registers", "Spilled bytes"}, rows_),
        figureOf(drawRoofline(predictions_, target)));
  }

  std::string regionSection(const RegionFacts &region) {
    std::string html =
        fmt::format("<h2>{} <small>{}:{}</small></h2>\n", escaped(region.function), escaped(region.file), region.line);
    std::vector<Detail> host;
    host.reserve(region.host.size());
    for (const HostNote &note : region.host)
      host.push_back({"host", fmt::format("line {}: {}", note.line, note.text)});
    for (const VariantFacts &variant : region.variants) {
      html += definitionsOf(variant.when.empty() ? std::vector<Detail>{} : std::vector<Detail>{{"when", variant.when}});
      html += definitionsOf(variant.details);
      std::string graphs;
      for (const Totals &totals : variant.totals) {
        addToOverview(region, totals);
        graphs += figureOf(drawStages(totals, variant.kernels));
      }
      if (!graphs.empty())
        html += "<div class=\"beside\">\n" + graphs + "</div>\n";
      for (const KernelFacts &kernel : variant.kernels)
        html += kernelSection(region, kernel);
    }
    return html + definitionsOf(host);
  }

  std::string kernelSection(const RegionFacts &region, const KernelFacts &kernel) {
    static constexpr std::array kRoles = {"", "; runs what the fused kernel leaves", "; converts between layouts"};
    const int number = ++kernels_;
    const std::vector<Resources::Instance> instances = instancesOf(region, kernel);
    addToOverview(number, kernel, instances);
    std::set<unsigned> marked = kernel.sourceLines;
    marked.insert(region.line);
    return fmt::format(
        "<details id=\"kernel-{0}\"{1}><summary><h3>{0}. {2} <small>{3}, line {4}{5}</small></h3></summary>\n"
        "<div class=\"beside\">\n{6}<div>\n{7}{8}</div>\n</div>\n<div class=\"beside\">\n"
        "<div class=\"source\"><h4>Source</h4>\n{9}</div>\n<div class=\"wide\"><h4>Generated "
        "code</h4>\n{10}</div>\n</div>\n</details>\n",
        number, kernel.role == KernelFacts::Main ? " open" : "", escaped(kernel.name), kernel.mapping,
        fmt::join(kernel.lines, ", "), kRoles.at(kernel.role), figureOf(drawSchedule(kernel)),
        definitionsOf(kernel.details), resourcesTable(instances),
        region.file == contents_.path ? excerptOf(contents_.source, marked)
                                      : "<p>A #line directive places this nest in another file.</p>\n",
        kernelListingOf(contents_.format(kernel.code)));
  }

  /// With the names that they have in the region's namespace, which is called after its launcher.
  std::vector<Resources::Instance> instancesOf(const RegionFacts &region, const KernelFacts &kernel) const {
    const std::string space = region.symbol.substr(region.symbol.find('_') + 1) + "::";
    std::vector<Resources::Instance> instances;
    for (Resources::Instance instance : contents_.resources.instances)
      if (const size_t at = instance.name.find(space); at != std::string::npos) {
        instance.name.erase(0, at + space.size());
        const std::string name = instance.name.substr(0, instance.name.find('<'));
        if (name == kernel.name || std::ranges::count(kernel.helpers, name) > 0)
          instances.push_back(instance);
      }
    std::ranges::sort(instances, {}, &Resources::Instance::name);
    return instances;
  }

  static std::string resourcesTable(const std::vector<Resources::Instance> &instances) {
    std::string rows;
    for (const Resources::Instance &instance : instances)
      rows += fmt::format("<tr><td class=\"instance\">{}</td><td>{}</td>{}<td>{}</td></tr>\n", escaped(instance.name),
                          instance.registers, spillsCell(instance.spilledBytes), instance.sharedBytes);
    return rows.empty() ? "" : tableOf({"By ptxas", "Registers", "Spilled bytes", "Static shared bytes"}, rows);
  }

  void addToOverview(const RegionFacts &region, const Totals &totals) {
    constexpr double kClearlyMore = 1.2;
    const bool isWasteful = totals.bytes && totals.leastBytes && *totals.bytes > kClearlyMore * *totals.leastBytes;
    totalRows_ += fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td{}>{}</td><td>{}</td></tr>\n",
                              escaped(region.function), totals.line, escaped(scopeOf(totals)), rounded(totals.launches),
                              isWasteful ? " class=\"wasteful\"" : "", totals.bytes ? rounded(*totals.bytes) : "",
                              totals.leastBytes ? rounded(*totals.leastBytes) : "");
  }

  void addToOverview(int number, const KernelFacts &kernel, const std::vector<Resources::Instance> &instances) {
    rows_ += fmt::format("<tr><td><a href=\"#kernel-{0}\">{0}. {1}</a></td><td>{2}</td><td>{3}{4}</td>", number,
                         escaped(kernel.name), kernel.lines[0], kernel.mapping,
                         kernel.role == KernelFacts::Fallback     ? " <small>fallback</small>"
                         : kernel.role == KernelFacts::Conversion ? " <small>conversion</small>"
                                                                  : "");
    const auto &prediction = kernel.prediction;
    if (prediction)
      predictions_[number] = *prediction;
    rows_ += prediction ? fmt::format("<td>{}</td><td>{}{}</td>", nameOf(prediction->bound),
                                      prediction->isRoofline ? "≤ " : "", rateOf(prediction->speed, *prediction))
                        : "<td></td><td></td>";
    int registers = 0, spilledBytes = 0;
    for (const Resources::Instance &instance : instances) {
      registers = std::max(registers, instance.registers);
      spilledBytes = std::max(spilledBytes, instance.spilledBytes);
    }
    rows_ +=
        instances.empty() ? "<td></td><td></td>" : fmt::format("<td>{}</td>{}", registers, spillsCell(spilledBytes));
    rows_ += "</tr>\n";
  }

  const PageContents &contents_;
  int kernels_ = 0;
  std::string rows_, totalRows_; // of the overview
  std::map<int, Prediction> predictions_;
};

} // namespace

std::string asPage(const Explanation &explanation, const PageContents &contents) {
  return PageWriter(contents).write(explanation);
}

} // namespace systole
