// What the kernels for a Contraction have in common.
#pragma once

#include "Routine.h"

namespace systole {

/// The counters that the kernel binds itself.
std::vector<Expr> countersOf(const Launch &launch, const Contraction &contraction);
/// Gives a counter the value that is `offset` after its first.
void bindOffset(Writer &writer, const Plan &plan, Expr counter, Code offset);
/// A call of a device function, with another first argument.
Perform callOn(const Routine &routine, Code first);
/// For a cell that is computed whether or not it is `active`, and so must follow its data nowhere unless it is.
Dialect dialectFor(Code active);

/// What follows the sum. Several cells are computed before any is stored, so that their loads need not wait in turn.
class Epilogue {
public:
  /// With `rechecks`, the code for Staged::kRechecks sums again what is in doubt.
  Epilogue(const Launch &launch, const Contraction &contraction, const Plan &plan, bool rechecks);

  const std::vector<Expr> &roots() const { return roots_; }
  const std::vector<Store> &stores() const { return stores_; }

  void declare(Writer &writer, const Code &cells);
  void compute(Writer &writer, const Code &i, Code sum, const Code &active) const;
  void store(Writer &writer, const Code &i, const Code &active, size_t number) const;

private:
  const Plan &plan_;
  Expr partial_, inBounds_, mayRecheck_ = fresh(Op::Carried, Type::Bool, "rechecks");
  std::vector<Store> stores_;
  std::vector<Expr> roots_;
  std::vector<Code> values_, guards_; // by store
};

/// A kernel whose blocks each finish a tile of a runtime Product.
class TileKernel {
public:
  TileKernel(Host &host, const Launch &launch, const Contraction &contraction, std::vector<Expr> rows,
             std::vector<Expr> columns);

  /// Imports what `roots` and the epilogue need, and declares the tile and its sums.
  void begin(std::vector<Expr> roots);
  /// The loop over the calling thread's cells, in the kernel or a function of its, with each pass over a round's cells.
  using CellAction = std::function<void(const Code &round, const Code &i)>;
  void eachCell(Routine &where, const Code &ownProduct, const Code &cells, const std::vector<CellAction> &passes,
                const Writer::Action &prepare = {}) const;
  /// Finishes the staged sums, and the kernel.
  void end();
  /// `choice` is the runtime's ProductLaunch.
  void launch(Code choice);

  Routine routine;
  std::string productType;
  Code hostProduct, product, sums;

private:
  Host &host_;
  const Launch &launch_;
  const Contraction &contraction_;
  std::vector<Expr> rows_, columns_;
  Epilogue epilogue_;
};

void lowerBanded(Host &host, const Launch &launch, const Contraction &contraction);

} // namespace systole
