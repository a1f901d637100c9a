// The kernel that runs a fusion's own statements on patches, around the cells that its march stores.
#pragma once

#include "StepReducer.h"

namespace systole {

/// The launcher's variables for boxes of cells, one for each box however often it is asked for.
class Boxes {
public:
  explicit Boxes(Host &host) : host_(host) {}
  Code operator()(const Sides &sides, std::string_view wish);

private:
  Host &host_;
  std::map<Sides, Code> known_;
};

/// `{/*before=*/{1, 1}, /*after=*/{1, 1}}`, as the runtime's Cone.
Code codeOf(const Cone &cone, size_t axes);

/// As a runtime Cell.
Code stridesOf(Writer &writer, const Plan &plan, const Stream &field, size_t axes);

/// The launcher's code for what changes from pass to pass.
struct PassArguments {
  Code shares; // the runtime's Overlapping or Rim
  const Repeat *loop = nullptr;
  Code firstStep = {};
  std::map<Expr, Code> targets = {}; // for the outputs that do not go straight to their arrays
  Code workspace = {};               // for patches that are not in shared memory
  const StepReducer *reducer = nullptr;
  const char *tally = "ofRim";               // the method of its StepTotalling for a kernel of patches
  std::map<Expr, Code> arrays = {};          // as they were before the pass
  std::map<const Update *, Code> lists = {}; // the runtime's
};

/// Adds what enterGrid() needs to the roots and to the counters of a kernel's imports.
void noteBatch(const Fusion &fusion, std::vector<Expr> &roots, std::vector<Expr> &counters);
/// If there is a batch, moves the fields and their targets to the grid of this block.
void enterGrid(Writer &writer, const Plan &plan, const Fusion &fusion, std::map<Expr, Code> &targets);

/// For the variable of its domain.
std::string nameOfCells(const Update &update);
/// A bit for each axis that does.
std::string wrapsOf(const Rim &rim);
Code gridsOf(Host &host, const Batch &batch);
/// Whether the rim's kernel may start before the march has ended.
bool runsBesideMarch(const Fusion &fusion);
std::string rimTypeOf(const Fusion &fusion);
Code rimShapeOf(const Fusion &fusion);
/// `boxes` has all that the rim's buffers and updates name.
void buildRim(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments);

} // namespace systole
