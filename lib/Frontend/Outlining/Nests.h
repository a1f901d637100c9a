// Tells from the syntax alone which loops are meant for the GPU, where the interpreter has refused them. A wrong answer
// changes what is refused, but never a result.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// A macro's `do ... while (0)` is not one.
bool isLoop(const clang::Stmt *code);

/// Whether it is a `for` whose one comparison reads no array, and nothing that its body assigns.
bool isCounted(const clang::Stmt *loop);

/// Whether it is a `for` with no loop inside, whose constant trips are so few that the host can name each element as it
/// comes to it.
bool isShortLoop(const clang::Stmt *code);

/// Whether it is one loop that stores only to small local arrays, and is short or reads nothing else.
bool isBookkeeping(const clang::Stmt *code, const clang::ASTContext &context);

/// Whether the code runs no nest, and calls something that the GPU cannot.
bool isForTheHost(const clang::Stmt *code);

class NestFinder {
public:
  /// A callee that needs the host may stay there if its nests have marks of their own.
  NestFinder(const std::vector<Mark> &marks, const Mark &own, bool seesOtherFiles = true);

  /// A nest is a loop over the elements of arrays, or a call that runs one. One that only reads and prints them is not.
  bool holdsNest(const clang::Stmt *code);
  bool isAroundNests(const clang::Stmt *code, const std::vector<const clang::Stmt *> &inner);
  /// Whether each nest in the loop moves on to other elements as its counter does.
  bool isOverCells(const clang::Stmt *loop);
  /// Whether the sizes of its nests come from a table that its counter subscripts, as those of a pyramid do.
  bool isOverLevels(const clang::Stmt *loop);
  /// Whether this one node is a jump or leads to a call that the GPU cannot make.
  bool needsHost(const clang::Stmt *node);
  /// Whether any part of it leads to such a call.
  bool callsOut(const clang::Stmt *code) { return workOf(code, nullptr).callsOut; }

private:
  struct Work {
    bool reads = false, stores = false; // elements, of arrays that outlive the function
    bool readsInLoop = false, storesInLoop = false;
    bool callsOut = false;
    bool reduces = false; // in a loop that does not call out
  };
  Work workOf(const clang::Stmt *code, const clang::FunctionDecl *callee);
  Work workOf(const clang::FunctionDecl *function);

  bool seesOtherFiles_, seeksReductions_;
  std::set<const clang::Stmt *> others_;
  std::map<const clang::FunctionDecl *, Work> functions_;
};

} // namespace systole
