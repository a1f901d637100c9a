// The stencil compiler fuses nests over separate arrays, at constant offsets, in a loop that exchanges them. These
// passes bring other ways of writing a simulation into that form. Each has a file of its own, which says more.
//
// They may assume what the call can check. Where a check fails, the region runs as it was written.
#pragma once

#include "systole/IR/Region.h"

namespace systole {

struct PlainForm {
  /// What makes it worth its kernels, from the most to the least demanding.
  enum Worth : std::uint8_t { Nothing, IfItFuses, IfSystolic, Always };

  Region region;
  Worth worth = Nothing;
  std::vector<std::string> assumptions = {}; // in the user's terms

  void gain(Worth more) { worth = std::max(worth, more); }
  void assume(const std::string &words);
};

/// Makes constants of the tables of offsets whose likely values are known.
void guessTables(PlainForm &form);

/// The form with each likely dilation, stride, size of a pixel or depth of ghost layers, where variables hold those.
std::vector<PlainForm> guessSmallValues(const PlainForm &form);

/// The form for each setting of the options that decide its stores and reads. None if it has no option.
std::vector<PlainForm> unswitch(const PlainForm &general);

/// The form with each likely reading of the strides that it holds in variables, and last with none.
std::vector<PlainForm> guessStrides(const PlainForm &form);

/// Makes remainders of the masks by which subscripts wrap around.
void unmaskWraps(PlainForm &form);

/// Makes masks of the remainders that pick colours, where only the call knows their sign. False if there are none.
bool maskColours(PlainForm &form);

/// Gives rows and columns to a flat loop over `n` cells that finds its column as `i % w`.
void guessWholeRows(PlainForm &form);

/// Gives rows and columns to a flat loop over a whole grid of structs.
void splitFlatRecords(PlainForm &form);

/// Gives a time loop that numbers its planes by its counter one copy of its body for each phase.
void separatePhases(PlainForm &form);

/// Writes out the short loops over variables or directions, and those over the sweeps of a time step. False if
/// there are none.
bool unrollShortLoops(PlainForm &form);

/// Makes an array of each plane of those that are written.
void splitPlanes(PlainForm &form);

/// Joins the copies of a nest that unrolling has made, if they share no array that is written.
void jamCopies(PlainForm &form);

/// Has each cell fetch what its neighbours on a torus would push to it.
void pullWrappedStores(PlainForm &form);

/// Finds the rings that planes have come to form, and those whose first turn is known only at the call.
void findAssumedRings(PlainForm &form);

/// Works out, ahead of a time loop, the scalars that it updates from no field.
void tabulateScalars(PlainForm &form);

/// Computes what a row reads of a buffer in place of reading it.
void forwardRowBuffers(PlainForm &form);

/// Gives each row a copy of its own of the buffers that are left.
void expandRowBuffers(PlainForm &form);

/// Computes what a coarser nest reads of an intermediate in place of reading it.
void inlineIntoCoarser(PlainForm &form);

/// Assumes that the call can do without a survey of these arrays.
void forgoSurveys(PlainForm &form, const std::set<Expr> &arrays);

} // namespace systole
