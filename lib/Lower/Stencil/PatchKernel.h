// What the kernels have in common that run a fusion's own statements on a patch of its fields: the rim, and tiles that
// stand still.
#pragma once

#include "Rim.h"

namespace systole {

class PatchKernel {
public:
  PatchKernel(const PatchKernel &) = delete;
  PatchKernel &operator=(const PatchKernel &) = delete;

protected:
  PatchKernel(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments);
  ~PatchKernel() = default;

  /// The call that runs an update in this step, with its body.
  virtual Visit visitOf(const Update &update, const Code &step) = 0;

  /// Makes a parameter of one of the launcher's boxes.
  virtual Code importBox(const Code &box) = 0;

  void importAll();
  /// Starts to fill the patches, and waits for them.
  void loadBuffers();
  void runSteps(const Code &steps, int unroll);
  void runUpdates(const Code &step);
  void storeBuffers();
  void wait(const char *reason);

  Code patchOf(Expr array) const { return *writer_.find(patches_.at(array)); }
  /// `patch.each(cells, step, later)`, or the like.
  Code visitorOf(const Update &update, std::string method, const Code &cells, const Code &step) const;
  /// Declares the parameters of an update's body, and gives that body on the patches. `patchFor` says which array
  /// stands for the field of a load.
  Body enterCell(const Update &update, std::vector<Parameter> &parameters, const std::function<Expr(Expr)> &patchFor);
  void evaluate(const Body &body, const Dialect &dialect);

  Host &host_;
  Routine &kernel_;
  Writer &writer_;
  const Fusion &fusion_;
  const Rim &rim_;
  const std::vector<Expr> &axes_;
  const PassArguments &arguments_;
  Substitution patches_; // an array for each buffer
  Plan onPatches_;       // which has those too
  Code patch_, firstStep_;
  std::map<Sides, Code> boxes_;
  std::map<const Update *, std::pair<Code, Code>> lists_; // each with the box of its entries

private:
  void importList(const Update &update, const List &list);
  void runStep(const Repeat &repeat, const Code &step);
  Code stridesOf(const Buffer &buffer) { return systole::stridesOf(writer_, host_.plan, buffer, axes_.size()); }

  Boxes &hostBoxes_;
  Code tally_;
  std::map<Expr, Code> arrays_, spans_, targets_;
};

} // namespace systole
